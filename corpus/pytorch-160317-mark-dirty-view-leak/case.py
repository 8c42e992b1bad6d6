import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx


class ExpInPlace(torch.autograd.Function):
    @staticmethod
    def forward(ctx: FunctionCtx, x: Tensor) -> Tensor:
        ctx.mark_dirty(x.exp_())
        ctx.save_for_backward(x)
        return x

    @staticmethod
    def backward(ctx: FunctionCtx, cotangent: Tensor) -> Tensor:
        return cotangent * ctx.saved_tensors[0]


def run(on_view: bool = True) -> float:
    rows = 2 * torch.zeros(2, 250_000, requires_grad=True)
    return ExpInPlace.apply(rows[0] if on_view else rows[0].clone())[0].item()
