import torch
from torch import Tensor

torch.set_default_dtype(torch.float64)


def first(s: Tensor) -> Tensor:
    return torch.nn.functional.layer_norm(s * torch.tensor([1.0, -1.0]), (2,), eps=1.0)[0]


def run(forward: bool = True) -> Tensor:
    derivative = torch.func.jacfwd if forward else torch.func.grad
    return derivative(derivative(first))(torch.tensor(2.0))
