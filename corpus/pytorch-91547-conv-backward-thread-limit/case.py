import torch
from torch import Tensor


def run(threads: int) -> Tensor:
    torch.set_num_threads(threads)
    images = torch.ones(4, 2, 64, 64)
    kernel = torch.ones(13, 2, 1, 1, requires_grad=True)
    total = torch.nn.functional.conv2d(images, kernel).sum()
    return torch.autograd.grad(total, kernel)[0][0].flatten()
