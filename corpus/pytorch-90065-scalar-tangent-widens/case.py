from collections.abc import Sequence

import torch
from torch import Tensor


def run(shape: Sequence[int] = ()) -> Tensor:
    x = torch.ones(tuple(shape))
    _, tangent = torch.func.jvp(lambda x: x / 4.0, (x,), (x,))
    return (tangent.reshape(1, 1) @ torch.full((1, 1), 2.0)).sum()
