from typing import Any

import torch
from torch import Tensor

torch.set_default_dtype(torch.float64)


class Cube(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(x: Tensor) -> Tensor:
        return x**3

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        ctx.save_for_forward(inputs[0])

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor) -> Tensor:
        return 3 * ctx.saved_tensors[0] ** 2 * tangent


def run(custom: bool = True) -> Tensor:
    cube = Cube.apply if custom else Cube.forward
    return torch.func.jacfwd(torch.func.jacfwd(cube))(torch.tensor(2.0))
