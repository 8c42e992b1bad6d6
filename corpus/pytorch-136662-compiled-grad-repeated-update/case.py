import torch
from torch import Tensor

torch.set_default_dtype(torch.float64)


def total(matrix: Tensor) -> Tensor:
    sums = torch.zeros_like(matrix)
    for _ in range(2):
        sums[:, 1] += matrix[:, 0].abs()
    return sums.sum()


def run(compiled: bool = True) -> Tensor:
    gradient = torch.func.grad(total)
    if compiled:
        gradient = torch.compile(gradient, fullgraph=True)
    return gradient(torch.tensor([[3.0, 1.0], [-4.0, 1.0]]))
