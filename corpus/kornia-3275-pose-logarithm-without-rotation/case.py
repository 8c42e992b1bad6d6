import torch
from kornia.geometry.liegroup import Se3
from kornia.geometry.quaternion import Quaternion
from torch import Tensor


def run(tilt: float = 0.0) -> Tensor:
    parts = torch.tensor([1.0, 0.0, tilt, 0.0], dtype=torch.float64)
    rotation = Quaternion((parts / parts.norm()).requires_grad_())
    shift_along_z = Se3(rotation, torch.tensor([0.0, 1.0, 0.0], dtype=torch.float64)).log()[2]
    return torch.autograd.grad(shift_along_z, rotation.data)[0][1]
