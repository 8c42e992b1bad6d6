import torch
from torch import Tensor


def corner(matrix: Tensor) -> Tensor:
    return torch.linalg.pinv(matrix)[0, 2].real


def run(compiled: bool = True) -> Tensor:
    matrix = torch.tensor([[1, 1j], [0, 1], [0, 0]], dtype=torch.complex128, requires_grad=True)
    loss = (torch.compile(corner, backend="aot_eager") if compiled else corner)(matrix)
    return torch.view_as_real(torch.autograd.grad(loss, matrix)[0][2].resolve_conj())
