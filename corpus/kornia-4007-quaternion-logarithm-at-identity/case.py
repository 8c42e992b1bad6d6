import torch
from kornia.geometry.conversions import quaternion_exp_to_log
from torch import Tensor


def run(turn: float = 0.0) -> Tensor:
    q = torch.tensor([1.0, turn, -turn, 0.0], dtype=torch.float64, requires_grad=True)
    return torch.autograd.grad(quaternion_exp_to_log(q / q.norm()).sum(), q)[0]
