import torch
from torch import Tensor


def run(dtype: str) -> Tensor:
    table = torch.ones(3, 2, dtype=getattr(torch, dtype), requires_grad=True)
    no_offsets = torch.tensor([], dtype=torch.long)
    bags = torch.nn.functional.embedding_bag(torch.tensor([0, 2]), table, no_offsets, mode="sum")
    return torch.autograd.grad(bags.sum() + table.sum(), table)[0]
