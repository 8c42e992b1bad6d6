import torch
from torch import Tensor


def run(copied: bool = False) -> Tensor:
    x = torch.tensor([1.0, 5.0, 3.0], requires_grad=True)
    repeated = x[:1].expand(3)
    middle = (repeated.contiguous() if copied else repeated).median(0).values
    return torch.autograd.grad(middle.square(), x)[0]
