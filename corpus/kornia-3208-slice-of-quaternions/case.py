import torch
from kornia.geometry.quaternion import Quaternion
from torch import Tensor


def run(slice_data: bool = False) -> Tensor:
    turns = Quaternion(torch.nn.Parameter(torch.eye(2, 4)))
    second = turns.data[1] if slice_data else turns[1].data
    return torch.autograd.grad(second.sum() + turns.data.sum(), turns.data)[0]
