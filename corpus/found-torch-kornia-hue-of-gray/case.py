import torch
from kornia.enhance import adjust_hue
from torch import Tensor


def run(pixel: list[float]) -> Tensor:
    image = torch.tensor(pixel, dtype=torch.float64).view(3, 1, 1).requires_grad_()
    green = adjust_hue(image, 0.0)[1].sum()
    return torch.autograd.grad(green, image)[0].flatten()
