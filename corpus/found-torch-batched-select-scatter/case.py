import torch
from torch import Tensor


def run(as_slice: bool = False) -> Tensor:
    def write(row: Tensor, number: Tensor) -> Tensor:
        if as_slice:
            return row.slice_scatter(number[None], 0, 2, 3)
        return row.select_scatter(number, 0, 2)

    numbers = torch.tensor([4.0, 5.0], requires_grad=True)
    return torch.autograd.grad(torch.vmap(write)(torch.zeros(2, 3), numbers).sum(), numbers)[0]
