import torch
from torch import Tensor
from torch._higher_order_ops.associative_scan import associative_scan


def then(first: tuple[Tensor, Tensor], second: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    return second[0] * first[0], second[0] * first[1] + second[1]


def run(mode: str) -> Tensor:
    gains = torch.tensor([2.0, 3.0, 4.0], requires_grad=True)
    states = associative_scan(then, (gains, torch.ones(3)), 0, combine_mode=mode)[1]
    return torch.autograd.grad(states.sum(), gains)[0]
