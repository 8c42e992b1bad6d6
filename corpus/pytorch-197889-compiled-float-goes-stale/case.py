import torch
from torch import Tensor
from torch.nn import functional


def loss(x: Tensor, width: float) -> Tensor:
    return functional.huber_loss(width * x, torch.zeros_like(x), delta=2 * width)


def run(dynamic: bool | None = None) -> Tensor:
    x = torch.tensor(10.0, requires_grad=True)
    compiled = torch.compile(loss, dynamic=dynamic)
    return torch.stack([torch.autograd.grad(compiled(x, w), x)[0] for w in (1.0, 2.0, 3.0)])
