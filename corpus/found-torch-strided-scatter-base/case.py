import torch
from torch import Tensor


def run(as_slice: bool = False) -> Tensor:
    base, new = torch.arange(4.0, requires_grad=True), torch.zeros(2)
    if as_slice:
        written = base.slice_scatter(new, 0, 1, 3)
    else:
        written = base.as_strided_scatter(new, (2,), (1,), 1)
    return torch.autograd.grad(written.sum(), base)[0]
