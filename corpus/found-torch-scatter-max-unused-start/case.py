import torch
from torch import Tensor


def run(start: float) -> Tensor:
    x, groups = torch.tensor([0.0, -1.0], requires_grad=True), torch.tensor([0, 0])
    largest = torch.full((1,), start).scatter_reduce(0, groups, x, "amax", include_self=False)
    return torch.autograd.grad(largest.sum(), x)[0]
