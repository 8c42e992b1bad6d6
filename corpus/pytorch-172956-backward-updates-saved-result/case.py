from typing import Any

import torch
from torch import Tensor


class Double(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, scratch: Tensor) -> Tensor:
        ctx.save_for_backward(scratch)
        return 2 * x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        ctx.saved_tensors[0].add_(gradient)
        return 2 * gradient, None


def run(returned: bool = True) -> Tensor:
    def doubled(x: Tensor) -> tuple[Tensor, Tensor]:
        scratch = x.clone()
        return Double.apply(x, scratch).sum(), scratch if returned else x.clone()

    x = torch.ones(2, requires_grad=True)
    compiled = torch.compile(doubled, backend="aot_eager_decomp_partition", fullgraph=True)
    return torch.autograd.grad(compiled(x)[0], x)[0]
