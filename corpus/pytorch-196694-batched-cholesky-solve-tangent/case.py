import torch
from torch import Tensor


def run(batched: bool = True) -> Tensor:
    identity = torch.eye(2)

    def inverse(t: Tensor) -> Tensor:
        factor = identity + t * torch.tensor([[0.0, 0.0], [1.0, 0.0]])
        if batched:
            return torch.cholesky_solve(identity, torch.stack([factor, factor]))[0]
        return torch.cholesky_solve(identity, factor)

    return torch.func.jvp(inverse, (torch.tensor(2.0),), (torch.tensor(1.0),))[1]
