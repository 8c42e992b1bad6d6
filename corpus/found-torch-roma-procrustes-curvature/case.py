import roma
import torch
from torch import Tensor


def run(naive: bool = False) -> Tensor:
    nearest = roma.special_procrustes_naive if naive else roma.special_procrustes
    base, turn = torch.tensor([[[2, 0], [0, 0]], [[0, -1], [1, 0]]], dtype=torch.float64)
    one = torch.ones((), dtype=torch.float64)
    return torch.autograd.functional.hessian(lambda t: nearest(base + t * turn)[1, 0], one)
