import torch
from torch import Tensor


def run() -> Tensor:
    matrix = torch.tensor([[0.0, 2.0], [0.0, 5.0]], dtype=torch.float64, requires_grad=True)
    return torch.autograd.grad(torch.linalg.det(matrix), matrix)[0]
