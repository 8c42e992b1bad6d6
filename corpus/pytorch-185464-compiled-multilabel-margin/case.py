import torch
from torch import Tensor
from torch.nn import functional


def loss(scores: Tensor) -> Tensor:
    return functional.multilabel_margin_loss(scores, torch.tensor([[2, -1, -1, -1]]))


def run(backend: str) -> Tensor:
    scores = torch.tensor([[0.1, 0.2, 0.3, 0.4]], requires_grad=True)
    return torch.autograd.grad(torch.compile(loss, backend=backend)(scores), scores)[0][0]
