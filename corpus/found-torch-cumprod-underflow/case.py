import torch
from torch import Tensor


def run(written_out: bool = False) -> Tensor:
    x = torch.tensor([2e-25, 3e-25], dtype=torch.float32, requires_grad=True)
    product = x[0] * x[1] if written_out else torch.cumprod(x, 0)[1]
    return torch.autograd.grad(product, x)[0]
