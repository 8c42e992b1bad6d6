import torch
from kornia.geometry.liegroup import So3
from torch import Tensor


def run(angle: float = 0.0) -> Tensor:
    turn = torch.tensor([0.0, 0.0, angle], dtype=torch.float64, requires_grad=True)
    sine = So3.exp(turn).matrix()[1, 0]
    return torch.autograd.grad(sine + turn.sum(), turn)[0]
