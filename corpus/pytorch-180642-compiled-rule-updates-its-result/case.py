from typing import Any

import torch
from torch import Tensor


class Affine(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, in_place: bool) -> Tensor:
        doubled = 2 * x
        return doubled.add_(1) if in_place else doubled + 1

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return 2 * gradient, None


def run(in_place: bool = True) -> Tensor:
    def total(x: Tensor) -> Tensor:
        return Affine.apply(x, in_place).sum()

    x = torch.ones(2, requires_grad=True)
    return torch.autograd.grad(torch.compile(total, backend="aot_eager")(x), x)[0]
