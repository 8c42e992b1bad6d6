import torch
from torch import Tensor


def run(built_in: bool = True) -> Tensor:
    diagonal = torch.tensor([1.0, 2.0], dtype=torch.float64, requires_grad=True)
    a = diagonal.diag()
    size = torch.linalg.cond(a, "fro") if built_in else a.norm() * a.inverse().norm()
    return torch.autograd.grad(size, diagonal)[0]
