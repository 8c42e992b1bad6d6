import torch
from torch import Tensor
from torch.nn import functional


def run(copied: bool = False) -> Tensor:
    scores = torch.tensor([-1.0, -2.0, -3.0, -4.0], requires_grad=True)
    image, labels = scores.view(1, 1, 2, 2).movedim(-1, 1), torch.tensor([[[0, 1]]])
    loss = functional.nll_loss(image.contiguous() if copied else image, labels, reduction="sum")
    return torch.autograd.grad(loss, scores)[0]
