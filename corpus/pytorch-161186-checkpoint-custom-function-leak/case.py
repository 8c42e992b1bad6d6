import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx
from torch.utils.checkpoint import checkpoint, set_checkpoint_early_stop


class Growth(torch.autograd.Function):
    """exp(x) and exp(-x), which keeps its input and both results for the backward pass."""

    @staticmethod
    def forward(ctx: FunctionCtx, x: Tensor) -> tuple[Tensor, Tensor]:
        up, down = x.exp(), (-x).exp()
        ctx.save_for_backward(x, up, down)
        return up, down

    @staticmethod
    def backward(ctx: FunctionCtx, to_up: Tensor, to_down: Tensor) -> Tensor:
        _, up, down = ctx.saved_tensors
        return to_up * up - to_down * down


def run(early_stop: bool = True) -> float:
    x = torch.zeros(500_000, requires_grad=True)
    with set_checkpoint_early_stop(early_stop):
        up = checkpoint(lambda v: Growth.apply(v)[0], x, use_reentrant=False)
    up.sum().backward()
    return x.grad[0].item()
