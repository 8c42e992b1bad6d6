from typing import Any

import torch
from torch import Tensor


class RoundThrough(torch.autograd.Function):
    @staticmethod
    def forward(x: Tensor) -> Tensor:
        return x.round()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        pass

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return gradient


def run(has_rule: bool = True) -> Tensor:
    def loss(x: Tensor) -> Tensor:
        rounded = RoundThrough.apply(x) if has_rule else x + (x.round() - x).detach()
        return rounded.square().sum()

    return torch.compile(torch.func.grad(loss), backend="aot_eager")(torch.tensor([0.8, -2.2]))
