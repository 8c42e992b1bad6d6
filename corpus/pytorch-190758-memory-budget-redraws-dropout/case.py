import torch
from torch import Tensor
from torch._functorch import config
from torch.nn import functional


def thinned(x: Tensor) -> Tensor:
    return functional.dropout(x, 0.5)


def run(budget: float) -> Tensor:
    torch.manual_seed(0)
    x = torch.ones(256, requires_grad=True)
    with config.patch(activation_memory_budget=budget):
        kept = torch.compile(thinned, backend="aot_eager_decomp_partition")(x)
        gradient = torch.autograd.grad(kept.sum(), x)[0]
    return (gradient - kept).abs().max()
