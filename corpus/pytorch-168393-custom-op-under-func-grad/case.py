from typing import Any

import torch
from torch import Tensor


@torch.library.custom_op("corpus::triple", mutates_args=())
def triple(x: Tensor) -> Tensor:
    return 3 * x


def backward(ctx: Any, gradient: Tensor) -> Tensor:
    return 3 * gradient


triple.register_autograd(backward, setup_context=lambda ctx, inputs, output: None)


def run(functional: bool = True) -> Tensor:
    if functional:
        return torch.func.grad(triple)(torch.tensor(1.0))
    x = torch.tensor(1.0, requires_grad=True)
    return torch.autograd.grad(triple(x), x)[0]
