import torch
from torch import Tensor


def run(labels: list[int]) -> Tensor:
    """The gradient of the CTC loss, over as many frames as labels, with four equal classes."""
    frames = len(labels)
    for _ in range(20):
        scores = torch.zeros(frames, 1, 4, dtype=torch.float64, requires_grad=True)
        loss = torch.nn.functional.ctc_loss(
            scores.log_softmax(2), torch.tensor([labels]), [frames], [frames], reduction="sum"
        )
        loss.backward()
    return scores.grad[:, 0]
