import torch
from torch import Tensor
from torch.nn import functional


def total(image: Tensor) -> Tensor:
    return functional.avg_pool2d(image, 3, stride=2, ceil_mode=True).sum()


def run(backend: str) -> Tensor:
    image = torch.ones(1, 4, 4, requires_grad=True)
    return torch.autograd.grad(torch.compile(total, backend=backend)(image), image)[0][0].diag()
