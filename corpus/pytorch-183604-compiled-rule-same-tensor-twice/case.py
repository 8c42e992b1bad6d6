from typing import Any

import torch
from torch import Tensor


class Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        return left * right

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        left, right = ctx.saved_tensors
        return gradient * right, gradient * left


def run(copied: bool = False) -> Tensor:
    def square(x: Tensor) -> Tensor:
        return Product.apply(x, x.clone() if copied else x)

    x = torch.tensor(3.0, requires_grad=True)
    return torch.autograd.grad(torch.compile(square, backend="aot_eager")(x), x)[0]
