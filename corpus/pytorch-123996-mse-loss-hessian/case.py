import torch
from torch import Tensor


def run(built_in: bool = True) -> Tensor:
    target = torch.tensor([1.0, -1.0])

    def loss(w: Tensor) -> Tensor:
        if built_in:
            return torch.nn.functional.mse_loss(3 * w, target)
        return ((3 * w - target) ** 2).mean()

    direction = torch.tensor([1.0, 2.0])
    return torch.func.jvp(torch.func.grad(loss), (torch.zeros(2),), (direction,))[1]
