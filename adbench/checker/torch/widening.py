"""Run PyTorch code in float64, on the same random numbers, and see where it stops the gradient."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map

from ..frames import frames_of, running
from ..places import Place, located

WIDER = {
    **dict.fromkeys([torch.float32, torch.float16, torch.bfloat16], torch.float64),
    torch.complex64: torch.complex128,
}
_CASTS = ("float", "half", "bfloat16")
_DRAWS = ("rand", "randn", "rand_like", "randn_like", "normal", "bernoulli", "multinomial")
_FILLS = ("normal_", "uniform_", "exponential_", "bernoulli_")
_WRITES = ("__set__", "__setitem__", "__iadd__", "__isub__", "__imul__", "__itruediv__")
# These pass a value on without its gradient, though that is not their purpose.
_CUTS = {
    *(
        "item",
        "tolist",
        "numpy",
        "__array__",
        "__float__",
        "__int__",
        "tensor",
        "as_tensor",
        "new_tensor",
    ),
    *(
        "long",
        "int",
        "short",
        "byte",
        "bool",
        "round",
        "floor",
        "ceil",
        "trunc",
        "sign",
        "argmax",
        "argmin",
    ),
    *("gt", "ge", "lt", "le", "__gt__", "__ge__", "__lt__", "__le__"),
}
# A custom function that makes more calls than this is taken for a solver.
_MOST_CALLS_IN_A_FORMULA = 100


def uncompiled() -> Any:
    """A context in which compiled functions run as they are written."""
    is_used = "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance")
    return torch.compiler.set_stance("force_eager") if is_used else contextlib.nullcontext()


class Wide(TorchFunctionMode):  # type: ignore[misc]
    """`hold(place, is_stop, tensor)` gives the value to use at a stop or a cut."""

    def __init__(self, usual_type: Any, hold: Callable[[Place, bool, Any], Any] | None) -> None:
        super().__init__()
        self._usual_type, self._hold = usual_type, hold
        self._is_holding, self._calls_in_rule = False, 0
        self.has_solver = self.has_narrowed = self.has_drawn = False

    @contextlib.contextmanager
    def active(self) -> Iterator[None]:
        """`detach` and `Parameter` are replaced as well, since a mode does not always see them."""
        detach, new = torch.Tensor.detach, torch.nn.Parameter.__new__

        def parameter(kind: type, data: Any = None, *given: Any, **named: Any) -> Any:
            return new(kind, self._held("Parameter", False, data), *given, **named)

        torch.Tensor.detach = lambda tensor: detach(self._held("detach", True, tensor))
        torch.nn.Parameter.__new__ = staticmethod(parameter)
        try:
            with uncompiled(), self:
                yield
        finally:
            torch.Tensor.detach, torch.nn.Parameter.__new__ = detach, staticmethod(new)

    def finished(self, result: Any) -> Any:
        """What is done with the function's result from here on is no stop of its own."""
        self._hold = None
        return result

    def __torch_function__(self, function: Any, _: Any, given: Any = (), named: Any = None) -> Any:
        name, named = getattr(function, "__name__", ""), named or {}
        if name == "__get__" and function.__self__ is not _DATA:
            return function(*given, **named)
        if name in _FILLS:
            return given[0].copy_(function(*_each(self._narrow, given), **named))
        if name in _DRAWS:
            given, named = _each(self._narrow, (given, named))
            return _each(_widen, function(*given, **named))
        function = torch.Tensor.double if name in _CASTS else function
        # A tensor that is written into stays itself, even if it is narrow.
        is_in_place = (name.endswith("_") and not name.endswith("__")) or name in _WRITES
        target, rest = given[:is_in_place], _each(_widen, given[is_in_place:])
        is_narrow = any(getattr(x, "dtype", None) in WIDER for x in target)
        self.has_narrowed |= name == "numpy" or is_narrow
        self._calls_in_rule = (self._calls_in_rule + 1) * _is_in_custom_function()
        self.has_solver |= self._calls_in_rule > _MOST_CALLS_IN_A_FORMULA
        if name == "__get__" or function is torch.detach:
            rest = _each(
                partial(self._held, ".data" if name == "__get__" else "detach", True), rest
            )
        elif not torch.is_grad_enabled() and name != "detach":
            rest = _each(partial(self._held, "no_grad", True), rest)
        elif name in _CUTS or (name == "to" and not _keeps_floats(*rest[1:], named.get("dtype"))):
            rest = _each(partial(self._held, name.strip("_"), False), rest)
        elif name == "embedding" and named.get("padding_idx") is not None:
            rest = (rest[0], self._with_row_held(rest[1], named["padding_idx"]), *rest[2:])
        result = function(*target, *rest, **_each(_widen, named))
        return _widen(result) if torch.is_tensor(result) and not is_in_place else result

    def _held(self, operation: str, is_stop: bool, item: Any) -> Any:
        if not self._hold or self._is_holding or _is_in_custom_function():
            return item
        self._is_holding = True
        try:
            return self._held_within(operation, is_stop, item)
        finally:
            self._is_holding = False

    def _held_within(self, operation: str, is_stop: bool, item: Any) -> Any:
        """Under `vmap`, it is the tensor inside that requires a gradient."""
        batches = torch._C._functorch
        if torch.is_tensor(item) and batches.is_batchedtensor(item):
            held = self._held_within(operation, is_stop, inner := batches.get_unwrapped(item))
            where = batches.maybe_get_bdim(item), batches.maybe_get_level(item)
            return item if held is inner else batches._add_batch_dim(held, *where)
        if not (self._hold and torch.is_tensor(item) and item.requires_grad):
            return item
        return self._hold(located(operation, frames_of(running())), is_stop, item)

    def _with_row_held(self, table: Any, padding: int) -> Any:
        """PyTorch documents that an embedding's padding row gets no gradient."""
        row = table[padding]
        if (held := self._held("padding_idx", True, row)) is row:
            return table
        return table.index_put((torch.tensor(padding, device=table.device),), held)

    def _narrow(self, item: Any) -> Any:
        if torch.is_tensor(item) and item.dtype is torch.float64:
            return item.to(self._usual_type)
        return self._usual_type if item is torch.float64 else item


_DATA = torch.Tensor.data


def _each(change: Callable[[Any], Any], item: Any) -> Any:
    """Over an operator's arguments. PyTorch's `tree_map` costs more than a small operator does."""
    if type(item) in (tuple, list):
        return type(item)([_each(change, part) for part in item])
    if type(item) is dict:
        return {key: _each(change, part) for key, part in item.items()}
    return tree_map(change, item) if isinstance(item, (tuple, list, dict)) else change(item)


def _widen(item: Any) -> Any:
    dtype = item.dtype if torch.is_tensor(item) else item
    if not isinstance(dtype, torch.dtype) or dtype not in WIDER:
        return item
    return item.to(WIDER[dtype]) if torch.is_tensor(item) else WIDER[dtype]


def _keeps_floats(*options: Any) -> bool:
    types = (option for option in options if isinstance(option, torch.dtype))
    return all(dtype.is_floating_point or dtype.is_complex for dtype in types)


def _is_in_custom_function() -> bool:
    """Its `forward` has both modes off, while `no_grad` leaves forward mode on."""
    return not (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled())
