from typing import Any

import torch
from torch import Tensor


class Halve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.mark_dirty(x)
        return x.div_(2)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return gradient / 2


def run(reassigned: bool = False) -> Tensor:
    def total(x: Tensor) -> Tensor:
        squares = x * x
        halved = Halve.apply(squares)
        return (halved if reassigned else squares).sum()

    x = torch.tensor([1.0, 3.0], requires_grad=True)
    return torch.autograd.grad(torch.compile(total, backend="aot_eager")(x), x)[0]
