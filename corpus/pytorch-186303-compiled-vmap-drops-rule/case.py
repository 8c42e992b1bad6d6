from typing import Any

import torch
from torch import Tensor


class ReverseGradient(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor) -> Tensor:
        return x.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return -gradient


def run(has_rule: bool = True) -> Tensor:
    def reversed_row(x: Tensor) -> Tensor:
        return ReverseGradient.apply(x) if has_rule else 2 * x.detach() - x

    x = torch.ones(2, requires_grad=True)
    y = torch.compile(torch.vmap(reversed_row), backend="aot_eager")(x)
    return torch.autograd.grad(y.sum(), x)[0]
