import torch
from torch import Tensor


def run(detached: bool = True) -> Tensor:
    def halves_and_whole(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        squares = x * x
        return squares[:1], squares[1:], squares.detach() if detached else squares

    x = torch.tensor([1.0, 3.0], requires_grad=True)
    first, second, _ = torch.compile(halves_and_whole)(x)
    return torch.autograd.grad((x + first + second).sum(), x)[0]
