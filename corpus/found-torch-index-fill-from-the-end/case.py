import torch
from torch import Tensor


def run(index: int) -> Tensor:
    number = torch.tensor(2.0, requires_grad=True)
    filled = torch.zeros(3).index_fill(0, torch.tensor([index]), number)
    return torch.autograd.grad(filled.sum(), number)[0]
