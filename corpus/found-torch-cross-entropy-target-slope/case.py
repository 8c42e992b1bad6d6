import torch
from torch.nn.functional import binary_cross_entropy


def written_out(p: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    return -target * p.log().clamp(min=-100) - (1 - target) * (-p).log1p().clamp(min=-100)


def run(built_in: bool = True) -> torch.Tensor:
    loss = binary_cross_entropy if built_in else written_out
    target = torch.tensor(0.25, requires_grad=True)
    return torch.autograd.grad(loss(torch.tensor(0.0), target), target)[0]
