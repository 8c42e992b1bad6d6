import torch
from torch import Tensor


def total(x: Tensor) -> Tensor:
    start = (torch.tensor(0), x)
    return torch.while_loop(lambda n, y: n < 3, lambda n, y: (n + 1, 2 * y), start)[1].sum()


def run(backend: str) -> Tensor:
    x = torch.ones(2, 2, requires_grad=True)
    return torch.autograd.grad(torch.compile(total, backend=backend, fullgraph=True)(x), x)[0][0]
