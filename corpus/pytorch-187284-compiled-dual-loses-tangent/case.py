import torch
from torch import Tensor
from torch.autograd import forward_ad


def cube(x: Tensor) -> Tensor:
    return x * x * x


def run(backend: str) -> Tensor:
    with forward_ad.dual_level():
        x = forward_ad.make_dual(torch.tensor(2.0), torch.tensor(1.0))
        return forward_ad.unpack_dual(x + torch.compile(cube, backend=backend)(x)).tangent
