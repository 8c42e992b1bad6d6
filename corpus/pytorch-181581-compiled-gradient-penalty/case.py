import torch
from torch import Tensor


def slope(x: Tensor, weight: Tensor) -> Tensor:
    return torch.autograd.grad((x @ weight).sum(), x, create_graph=True)[0]


def run(compiled: bool = True) -> Tensor:
    x = torch.ones(1, 2, requires_grad=True)
    weight = torch.tensor([[1.0], [2.0]], requires_grad=True)
    inner = torch.compile(slope, backend="aot_eager") if compiled else slope
    penalised = weight.sum() + inner(x, weight).square().sum()
    return torch.autograd.grad(penalised, weight)[0][:, 0]
