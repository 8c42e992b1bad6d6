import torch
from torch import Tensor
from torch.nn import functional


def run(cleaned: bool = False) -> Tensor:
    images = torch.ones(2, 1, 2, 2, requires_grad=True)
    points = torch.tensor([[torch.nan, torch.nan], [0.0, 0.0]]).view(2, 1, 1, 2)
    grid = points.nan_to_num() if cleaned else points
    samples = functional.grid_sample(images, grid, padding_mode="border", align_corners=True)
    return torch.autograd.grad(samples.sum(), images)[0][1, 0]
