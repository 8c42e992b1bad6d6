import torch
from torch import Tensor


def total(matrix: Tensor, diagonal: Tensor) -> Tensor:
    return matrix.diagonal_scatter(diagonal).sum()


def run(backend: str) -> Tensor:
    matrix = torch.ones(2, 2, requires_grad=True)
    return torch.autograd.grad(
        torch.compile(total, backend=backend)(matrix, torch.ones(2)), matrix
    )[0]
