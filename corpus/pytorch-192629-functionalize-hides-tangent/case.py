import torch
from torch import Tensor
from torch.autograd import forward_ad


def fused_square(x: Tensor) -> Tensor:
    """Forms the tangent itself, as the wrapper of a fused kernel does."""
    primal, tangent = forward_ad.unpack_dual(x)
    square = primal.detach().square()
    return square if tangent is None else forward_ad.make_dual(square, 2 * primal * tangent)


def run(functional: bool = True) -> Tensor:
    square = torch.func.functionalize(fused_square) if functional else fused_square
    return torch.func.jvp(square, (torch.tensor(3.0),), (torch.tensor(1.0),))[1]
