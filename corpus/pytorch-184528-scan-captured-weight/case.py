import torch
from torch import Tensor
from torch._higher_order_ops.scan import scan


def run(tracked_start: bool = False) -> Tensor:
    rate = torch.tensor(2.0, requires_grad=True)

    def step(state: Tensor, income: Tensor) -> tuple[Tensor, Tensor]:
        grown = rate * state + income
        return grown, grown.clone()

    states = scan(step, torch.ones((), requires_grad=tracked_start), torch.zeros(3))[1]
    return torch.autograd.grad(states.sum(), rate)[0]
