import torch
from torch import Tensor
from torch.nn import functional


def run(full: bool = True) -> Tensor:
    target = torch.zeros((), requires_grad=True)
    loss = functional.poisson_nll_loss(torch.tensor(0.5), target, full=full)
    return torch.autograd.grad(loss, target)[0]
