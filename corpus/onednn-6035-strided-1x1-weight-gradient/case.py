import torch
from torch import Tensor


def run(channels_last: bool = True) -> Tensor:
    torch.set_num_threads(1)
    images = torch.ones(32, 4, 32, 32)
    if channels_last:
        images = images.contiguous(memory_format=torch.channels_last)
    kernel = torch.ones(8, 4, 1, 1, requires_grad=True)
    for _ in range(3):
        total = torch.nn.functional.conv2d(images, kernel, stride=2).sum()
        (gradient,) = torch.autograd.grad(total, kernel)
    return torch.stack(gradient.aminmax())
