import torch
from torch import Tensor


def run(refresh: bool = False) -> Tensor:
    x = torch.tensor([1.0, 2.0, 3.0, 4.0], requires_grad=True)
    grid = (2 * x).view(2, 2)
    grid[0].mul_(5)
    if refresh:
        assert grid.grad_fn is not None
    grid.register_hook(lambda cotangent: -cotangent)
    return torch.autograd.grad(grid.sum(), x)[0]
