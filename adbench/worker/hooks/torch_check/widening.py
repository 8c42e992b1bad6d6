"""Run PyTorch code in float64, on the same random numbers, and see where it stops the gradient."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from ...check.places import is_users

_WIDER = {
    **dict.fromkeys([torch.float32, torch.float16, torch.bfloat16], torch.float64),
    torch.complex64: torch.complex128,
}
_CASTS = ("float", "half", "bfloat16")
_DRAWS = ("rand", "randn", "rand_like", "randn_like", "normal", "bernoulli", "multinomial")
_FILLS = ("normal_", "uniform_", "exponential_", "bernoulli_")
# A custom function that makes more calls than this is taken for a solver.
_MOST_CALLS_IN_A_FORMULA = 100


def users_line() -> tuple[str, int]:
    """The innermost line of the user's own code that is now running."""
    frame: Any = sys._getframe()
    while frame and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


class Wide(TorchFunctionMode):  # type: ignore[misc]
    """`stop(line, tensor)` gives the value to use where the gradient is stopped."""

    def __init__(self, usual_type: Any, stop: Callable[[str, Any], Any] | None = None) -> None:
        super().__init__()
        self._usual_type, self._stop = usual_type, stop
        self._is_stopping, self._calls_in_rule = False, 0
        self.is_rough = False
        self.types = {usual_type}

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """`detach` is replaced as well, since a mode cannot see inside PyTorch's functions."""
        detach = torch.Tensor.detach
        stance = getattr(torch.compiler, "set_stance", contextlib.nullcontext)
        torch.Tensor.detach = lambda tensor: detach(self._stopped(tensor))
        try:
            with stance("force_eager"), self:
                yield
        finally:
            torch.Tensor.detach = detach

    def __torch_function__(self, function: Any, _: Any, given: Any = (), named: Any = None) -> Any:
        name, named = getattr(function, "__name__", ""), named or {}
        if name == "__get__":
            name = function.__self__.__name__ if function.__self__ is _DATA else name
        if name in _FILLS:
            return given[0].copy_(function(*tree_map(self._narrow, given), **named))
        if name in _DRAWS:
            given, named = tree_map(self._narrow, (given, named))
            return tree_map(self._widen, function(*given, **named))
        if name in _CASTS:
            self.types.add(function(given[0].new_zeros(())).dtype)
            function = torch.Tensor.double
        given, named = tree_map(self._widen, (given, named))
        self._calls_in_rule = (self._calls_in_rule + 1) * _is_in_custom_function()
        self.is_rough |= name == "numpy" or self._calls_in_rule > _MOST_CALLS_IN_A_FORMULA
        is_cut = not torch.is_grad_enabled() and name not in ("__get__", "detach")
        if is_cut or name == "data" or function is torch.detach:
            kept = int(name.endswith("_") and not name.endswith("__")) or name == "__set__"
            given = (*given[:kept], *tree_map(self._stopped, given[kept:]))
        result = function(*given, **named)
        return self._widen(result) if torch.is_tensor(result) else result

    def _stopped(self, item: Any) -> Any:
        if not self._stop or self._is_stopping or _is_in_custom_function():
            return item
        self._is_stopping = True
        try:
            is_live = torch.is_tensor(item) and item.requires_grad
            return self._stop("{}:{}".format(*users_line()), item) if is_live else item
        finally:
            self._is_stopping = False

    def _widen(self, item: Any) -> Any:
        dtype = item.dtype if torch.is_tensor(item) else item
        if not isinstance(dtype, torch.dtype) or dtype not in _WIDER:
            return item
        self.types.add(dtype)
        return item.to(_WIDER[dtype]) if torch.is_tensor(item) else _WIDER[dtype]

    def _narrow(self, item: Any) -> Any:
        if torch.is_tensor(item) and item.dtype is torch.float64:
            return item.to(self._usual_type)
        return self._usual_type if item is torch.float64 else item


_DATA = torch.Tensor.data


def _is_in_custom_function() -> bool:
    """Its `forward` has both modes off, while `no_grad` leaves forward mode on."""
    return not (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled())
