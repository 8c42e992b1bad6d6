import torch
from torch import Tensor


def scaled(x: Tensor, level: Tensor) -> Tensor:
    y = x * (level + 1)
    level.mul_(3)
    return y


def run(backend: str) -> Tensor:
    x = torch.ones(2, requires_grad=True)
    y = torch.compile(scaled, backend=backend)(x, torch.tensor([1.0, 2.0]))
    return torch.autograd.grad(y.sum(), x)[0]
