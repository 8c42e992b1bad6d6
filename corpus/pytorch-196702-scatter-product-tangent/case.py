import torch
from torch import Tensor


def product(factors: Tensor) -> Tensor:
    slots = torch.tensor([0, 0])
    return torch.scatter_reduce(factors[:1], 0, slots, factors[1:], reduce="prod")[0]


def run(mode: str) -> Tensor:
    return getattr(torch.func, mode)(product)(torch.tensor([2.0, 3.0, 5.0], dtype=torch.float64))
