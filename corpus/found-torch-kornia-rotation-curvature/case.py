import torch
from kornia.geometry.conversions import axis_angle_to_quaternion
from torch import Tensor


def run(angle: float) -> Tensor:
    turn = torch.tensor([angle, 0.0, 0.0], dtype=torch.float64)
    return torch.autograd.functional.hessian(lambda x: axis_angle_to_quaternion(x)[0], turn)[0, 0]
