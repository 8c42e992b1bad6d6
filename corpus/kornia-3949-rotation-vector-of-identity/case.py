import torch
from kornia.geometry.conversions import quaternion_to_axis_angle
from torch import Tensor


def run(tilt: float = 0.0) -> Tensor:
    quaternion = torch.tensor([1.0, tilt, 0.0, 0.0], dtype=torch.float64, requires_grad=True)
    return torch.autograd.grad(quaternion_to_axis_angle(quaternion)[0], quaternion)[0]
