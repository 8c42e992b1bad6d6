import torch
from torch import Tensor


def run(need_weights: bool = True) -> Tensor:
    attention = torch.nn.MultiheadAttention(1, 1, bias=False)
    for weight in attention.parameters():
        torch.nn.init.ones_(weight)
    x = torch.tensor([[0.5], [0.25]], requires_grad=True)
    padding, others = torch.tensor([False, True]), ~torch.eye(2, dtype=torch.bool)
    result, _ = attention(x, x, x, padding, need_weights, others)
    return torch.autograd.grad(result[0, 0], x)[0][:, 0]
