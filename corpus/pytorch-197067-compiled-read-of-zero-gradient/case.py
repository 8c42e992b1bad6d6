import torch
from torch import Tensor

torch.set_default_dtype(torch.float64)


def shifted(slope: Tensor) -> Tensor:
    return slope[1] + 4


def run(compiled: bool = True) -> Tensor:
    x = torch.tensor([2.0, -3.0], requires_grad=True)
    (slope,) = torch.autograd.grad(x.sgn().sum(), x)
    return (torch.compile(shifted, fullgraph=True) if compiled else shifted)(slope)
