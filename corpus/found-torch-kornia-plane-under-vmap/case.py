import torch
from kornia.geometry.plane import Hyperplane
from kornia.geometry.vector import Scalar, Vector3
from torch import Tensor


def distance(normal: Tensor) -> Tensor:
    plane = Hyperplane(Vector3(normal), Scalar(torch.tensor(0.0)))
    return plane.signed_distance(torch.tensor([1.0, 2.0, 3.0])).data


def run(mapped: bool = True) -> Tensor:
    normals = torch.eye(2, 3, requires_grad=True)
    each = torch.vmap(distance)(normals) if mapped else torch.stack([*map(distance, normals)])
    return torch.autograd.grad(each.sum() + normals.sum(), normals)[0]
