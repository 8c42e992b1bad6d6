import torch
from torch import Tensor


def run(guarded: bool = False) -> Tensor:
    points = torch.tensor([[0.0, 1.0], [3.0, 5.0]], requires_grad=True)
    chosen = points[points[:, 0] > 10]
    loss = points.sum()
    if not guarded or len(chosen) > 1:
        loss = loss + torch.nn.functional.pdist(chosen).sum()
    return torch.autograd.grad(loss, points)[0]
