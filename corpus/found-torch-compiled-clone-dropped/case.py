import torch
from torch import Tensor


def copy_of_exp(x: Tensor) -> Tensor:
    return x.exp().clone()


def run(backend: str) -> Tensor:
    x = torch.zeros(2, requires_grad=True)
    copy = torch.compile(copy_of_exp, backend=backend)(x)
    return torch.autograd.grad(copy.mul_(2).sum(), x)[0]
