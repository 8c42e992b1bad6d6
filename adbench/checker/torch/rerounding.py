"""Run PyTorch code with the result of each arithmetic operation moved by about one rounding."""

from __future__ import annotations

import re
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

# Selecting and moving elements is exact. These round, and the first kind even to a whole number.
_SATURATING = re.compile("tanh|sigmoid|softmax|exp(?!and)|erf")
_ROUNDING = re.compile(
    "add|sub|mul|div|mm|dot|conv|sum|mean|norm|var|std|log(?!ical)|sqrt|pow|sin|cos|tan|elu(?<!relu)"
    "|silu|softplus|attention|rnn|linalg|loss|reciprocal|_to_copy"
)


class Rerounding(TorchDispatchMode):  # type: ignore[misc]
    """It acts below autograd, so it also moves what a backward pass saves and computes."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._rate, self._phase = 1e5 + 1234.5 * seed, 2.4 * seed

    def __torch_dispatch__(self, operation: Any, _: Any, given: Any = (), named: Any = None) -> Any:
        result, name = operation(*given, **(named or {})), operation.__name__
        saturates = bool(_SATURATING.search(name))
        if operation._schema.is_mutable or not (saturates or _ROUNDING.search(name)):
            return result

        def moved(x: Any) -> Any:
            if not (torch.is_tensor(x) and x.layout is torch.strided):
                return x
            if x.is_complex():
                parts = moved(torch.view_as_real(x.resolve_conj()))
                return torch.empty_like(x).copy_(torch.view_as_complex(parts))
            if not x.is_floating_point():
                return x
            # By its own value, so that equal numbers stay equal.
            wide = x.double()
            shift = torch.finfo(x.dtype).eps * torch.cos(
                self._rate * torch.frexp(wide)[0] + self._phase
            )
            is_exact = ~torch.isfinite(wide) | ((wide == wide.round()) & (not saturates))
            return torch.empty_like(x).copy_(torch.where(is_exact, wide, wide * (1 + shift)))

        return tree_map(moved, result)
