from typing import Any

import torch
from torch import Tensor


class CountBackward(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, calls: Tensor) -> Tensor:
        calls[0] += 1
        ctx.calls = calls
        return 2 * x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        ctx.calls[1] += 1
        return 2 * gradient, None


def doubled(x: Tensor, calls: Tensor) -> Tensor:
    return CountBackward.apply(x, calls)


def run(backend: str) -> Tensor:
    calls = torch.zeros(2)
    y = torch.compile(doubled, backend=backend)(torch.ones((), requires_grad=True), calls)
    after_forward = calls.clone()
    y.backward()
    return torch.stack([after_forward, calls])
