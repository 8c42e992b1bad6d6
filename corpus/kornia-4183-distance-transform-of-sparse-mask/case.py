import torch
from kornia.contrib import distance_transform
from torch import Tensor


def run(width: int) -> Tensor:
    mask = torch.zeros(1, 1, 3, width, dtype=torch.float64)
    mask[..., 1, 1] = 1
    strength = torch.tensor(1.0, dtype=torch.float64, requires_grad=True)
    return torch.autograd.grad(distance_transform(strength * mask)[0, 0, 1, 0], strength)[0]
