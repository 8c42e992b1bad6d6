import torch
from torch import Tensor

torch.set_default_dtype(torch.float64)


def run(from_factor: bool = True) -> Tensor:
    def inverse(lower: Tensor) -> Tensor:
        return torch.cholesky_inverse(lower) if from_factor else torch.linalg.inv(lower @ lower.T)

    lower = torch.tensor([[2.0, 0.0], [3.0, 1.0]])
    return torch.func.jvp(inverse, (lower,), (torch.tensor([[1.0, 0.0], [0.0, 0.0]]),))[1]
