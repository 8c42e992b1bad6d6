"""Follow each NaN and infinity of a PyTorch function from the operation that made it."""

from __future__ import annotations

import cmath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from ..elements import gives, word_for
from ..places import Place
from ..reasons import ALREADY_NAN, LOST_IN_FLOAT16
from ..watching.recorder import FROM_DATA, IN_DERIVATIVE, IN_OPTIMISER, IN_VALUE, Origin
from .graph import arrays_in, numbers_of
from .tape import Tape, name_of, storage_of, written_by

_GUARDS = ("add", "foreach_add", "clamp", "clamp_min")
_SURVIVED = ", which the value survives and the derivative does not"


def is_finite(items: Sequence[Any]) -> bool:
    """By each one's sum, which is quick. Only where that is not finite are the elements read."""
    with torch.no_grad():
        sums = [x.sum().item() if torch.is_tensor(x) else x for x in items]
    doubtful = (x for x, total in zip(items, sums) if not cmath.isfinite(total))
    return not any(word_for([numbers_of(x)]) for x in doubtful)


class Origins(Tape):
    """A number that the function was given has no origin."""

    def __init__(self, modules: Mapping[str, Any]) -> None:
        super().__init__(modules)
        self._by_storage: dict[Any, Origin | None] = {}
        # The storages that an epsilon was meant to keep from zero, and does not.
        self._unguarded: set[Any] = set()
        self._has_gone_backward = False
        # The origins of the losses that were not finite, which account for all that follows.
        self._of_losses: list[Origin] = []

    def of(self, item: Any) -> Origin | None:
        if is_finite([item]):
            return None
        return self._of_losses[0] if self._of_losses else self._by_storage.get(storage_of(item))

    def run(self, function: Any, given: Any, named: Mapping[str, Any]) -> Any:
        name = name_of(function)
        if function.is_view or "empty" in name:
            return function(*given, **named)
        every = [x for x in tree_leaves([given, named]) if _is_stored(x) or _is_floats(x)]
        inputs, written = list(filter(_is_floats, every)), written_by(function, given, named)
        lost = {storage_of(x): word_for([numbers_of(x)]) for x in inputs if not is_finite([x])}
        # An operation in place destroys what it was given.
        shown = [x.clone() if written and torch.is_tensor(x) else x for x in every[:4]]
        is_unguarded = not self._unguarded.isdisjoint(map(storage_of, inputs))
        result = function(*given, **named)
        node = torch._C._current_autograd_node()
        self._has_gone_backward |= node is not None
        # This is how a backward pass starts.
        if name == "ones_like" and lost and not inputs[0].ndim:
            found = self._by_storage.get(storage_of(inputs[0])) or FROM_DATA
            # What spoils a loss is no mask.
            is_mask, plain = found.place.is_spelled, replace(found.place, is_spelled=False)
            self._of_losses.append(Origin(found.part, plain) if is_mask else found)
        for output in filter(_is_floats, tree_leaves([result, written])):
            self._unguarded.discard(storage_of(output))
            if _loses_epsilon(name, inputs, output) or (is_unguarded and name == "sqrt"):
                self._unguarded.add(storage_of(output))
            if is_finite([output]):
                continue
            word = word_for([numbers := numbers_of(output)])
            # The origin of a NaN among the inputs comes before that of an infinity.
            causes = [key for key in lost if lost[key] == "NaN"] or [*lost]
            earlier = filter(None, map(self._by_storage.get, causes))
            origin = min(earlier, key=lambda x: x.place.is_spelled, default=None)
            if origin and not origin.place.is_spelled:
                origin = origin if node is None else self._survived(origin)
            elif node is not None and not origin and "NaN" in lost.values():
                place = self._in_derivative(node, numbers, is_unguarded)
                origin = Origin(
                    IN_DERIVATIVE, replace(place, reason=ALREADY_NAN, is_frameworks=False)
                )
            elif word in lost.values() or "NaN" in lost.values():
                spelled = Origin(IN_VALUE, self.here(name).spelling(word)) if None in lost else None
                origin = origin or spelled
            elif node is not None:
                origin = Origin(IN_DERIVATIVE, self._in_derivative(node, numbers, is_unguarded))
            else:
                place = self.here(name).saying(f"{{}} {gives(word)}")
                place = place.spoiling(arrays_in(shown), numbers, lost_epsilon=is_unguarded)
                is_update = self._has_gone_backward and not torch.is_grad_enabled()
                origin = Origin(IN_OPTIMISER if is_update else IN_VALUE, place)
            self._by_storage[storage_of(output)] = origin
        return result

    def _survived(self, origin: Origin) -> Origin:
        """For one that has reached the backward pass."""
        if origin.part == IN_DERIVATIVE:
            return origin
        return Origin(IN_DERIVATIVE, origin.place.saying(origin.place.complaint + _SURVIVED))

    def _in_derivative(self, node: Any, numbers: Any, is_unguarded: bool) -> Place:
        _, place, inputs = self.entry_of(node)
        rule = "the custom rule of {} gives a derivative that" if self.is_custom(node) else ""
        complaint = f"{rule or 'the derivative of {}'} is {word_for([numbers])}"
        return place.saying(complaint).spoiling(
            arrays_in(inputs), numbers, lost_epsilon=is_unguarded
        )


def _loses_epsilon(name: str, inputs: Sequence[Any], output: Any) -> bool:
    is_half = getattr(output, "dtype", None) is torch.float16
    constants = (x for x in inputs if isinstance(x, float))
    return is_half and name in _GUARDS and any(0 < x <= LOST_IN_FLOAT16 for x in constants)


def _is_stored(item: Any) -> bool:
    """Forward mode gives a constant a tangent with no memory, and reading it here segfaults."""
    return bool(torch.is_tensor(item) and not (item.is_meta or item._is_zerotensor()))


def _is_floats(item: Any) -> bool:
    is_tensor = _is_stored(item) and (item.is_floating_point() or item.is_complex())
    return is_tensor or isinstance(item, float)
