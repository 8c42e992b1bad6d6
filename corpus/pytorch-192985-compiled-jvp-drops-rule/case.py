from typing import Any

import torch
from torch import Tensor


class SignThrough(torch.autograd.Function):
    @staticmethod
    def forward(x: Tensor) -> Tensor:
        return x.sign()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        pass

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor) -> Tensor:
        return tangent


def run(has_rule: bool = True) -> Tensor:
    def binary(x: Tensor) -> Tensor:
        return SignThrough.apply(x) if has_rule else x + (x.sign() - x).detach()

    def tangent(x: Tensor, direction: Tensor) -> Tensor:
        return torch.func.jvp(binary, (x,), (direction,))[1]

    x, direction = torch.tensor([0.5, -2.0]), torch.tensor([3.0, 4.0])
    return torch.compile(tangent, backend="aot_eager")(x, direction)
