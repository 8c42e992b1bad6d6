import torch
from torch import Tensor


def run(steps: int, in_place: bool = True) -> Tensor:
    x = torch.tensor(1.0, requires_grad=True)
    slots = torch.zeros(2)
    for step in range(steps):
        if in_place:
            slots[step % 2] = x
        else:
            slots = torch.stack([slots[1], x])
    (slope,) = torch.autograd.grad(slots.sum(), x)
    del slots
    return slope
