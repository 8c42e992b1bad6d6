import torch
from torch import Tensor


def exact_product(x: Tensor, weight: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return x @ weight


def run(backend: str) -> Tensor:
    weight = torch.ones(1, 1, requires_grad=True)
    with torch.autocast("cpu", torch.bfloat16):
        y = torch.compile(exact_product, backend=backend)(torch.tensor([[257.0]]), weight)
    return torch.autograd.grad(y.sum(), weight)[0][0, 0]
