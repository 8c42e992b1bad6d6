import torch
from torch import Tensor

GROUPS = 17


def run(channels_last: bool = True) -> Tensor:
    layout = torch.channels_last if channels_last else torch.contiguous_format
    images = torch.ones(2, GROUPS * GROUPS, 23, 12).contiguous(memory_format=layout)
    kernel = torch.ones(2 * GROUPS, GROUPS, 2, 1).contiguous(memory_format=layout).requires_grad_()
    out = torch.nn.functional.conv2d(images, kernel, stride=(2, 13), padding=(1, 14), groups=GROUPS)
    (gradient,) = torch.autograd.grad(out.sum() + kernel.sum(), kernel)
    return torch.stack(gradient.aminmax())
