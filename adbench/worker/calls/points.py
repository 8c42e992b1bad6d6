"""The awkward inputs at which a recorded call is tried."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..excerpts import arrays
from .programs import Data

RECORDED, NEGATED, EVERY = "as recorded", "negated", "every array"
_MOST_VARIED = 4
# By the name of a function or argument. Elsewhere, -inf is outside the domain.
_TAKES_MASKS = re.compile(
    "(?i)logits|scores|mask|log_?prob|softmax|log.*(sum|add)exp|attention.* .*bias"
)
# A width of zero is outside the domain.
_WIDTH = re.compile("(?i)sigma|^std|bandwidth|temperature")
_NEVER_NEGATIVE = re.compile("(?i)ind|idx|ids|label|target|len|size|offset|count|pivot|^[kn]$")


def points(function: str, data: Data, floats: Sequence[str]) -> Iterator[tuple[str, Data]]:
    """Each with its words. One array changes at a time, and then all of them alike."""

    def is_masked(name: str) -> bool:
        return bool(_TAKES_MASKS.search(f"{function.rpartition('.')[2]} {name}"))

    yield RECORDED, data
    names = [name for name in floats if arrays.is_array(data[name])]
    names = [name for name in names if name == names[0] or not _is_signs(data[name])][:_MOST_VARIED]
    numbers = {name: arrays.numbers_of(data[name]) for name in names}
    kinds = {name: dict(_special(x, is_masked(name))) for name, x in numbers.items()}
    seen = [numbers]

    def changes() -> Iterator[tuple[str, dict[str, Any]]]:
        for name in names:
            yield from ((f"{name} {words}", {name: x}) for words, x in kinds[name].items())
        for name in names:
            for other in (x for x in names if x < name and numbers[x].shape == numbers[name].shape):
                yield f"{name} equal to {other}", {name: numbers[other]}
        for words in kinds[names[0]] if names else ():
            yield f"{EVERY} {words}", {n: kinds[n][words] for n in names if words in kinds[n]}

    for words, changed in changes():
        whole = {**numbers, **changed}
        if any(_WIDTH.search(name) and (x.real <= 0).any() for name, x in changed.items()):
            continue
        if not any(all(np.array_equal(whole[n], old[n]) for n in names) for old in seen):
            seen.append(whole)
            yield (
                words,
                {**data, **{name: arrays.like(data[name], x) for name, x in changed.items()}},
            )


def other_constants(data: Data) -> Iterator[tuple[str, Data]]:
    """Masks and integers are no leaves, so each of these needs a subject of its own."""
    for name, x in data.items():
        kind = arrays.type_name(x) if arrays.is_array(x) else ""
        if kind == "bool" and x.ndim:
            for flag in False, True:
                changed = _first_row(arrays.numbers_of(x), flag)
                yield f"a row of {name} all {flag}", {**data, name: arrays.like(x, changed)}
        elif kind.startswith("int") and not _NEVER_NEGATIVE.search(name):
            yield f"{name} {NEGATED}", {**data, name: -x}


def _is_signs(x: Any) -> bool:
    """Such as the labels of a margin loss."""
    return {*arrays.numbers_of(x).flat} == {-1, 1}


def _special(x: Any, is_masked: bool) -> Iterator[tuple[str, Any]]:
    # An example's round numbers may themselves be on a kink.
    yield "moved a little", x * (1 + 0.05 * np.cos(1 + np.arange(x.size)).reshape(x.shape))
    yield "all zeros", np.zeros_like(x)
    yield "all ones", np.ones_like(x)
    if x.size < 2:
        return
    yield "with one zero", _with(x, 0, 0)
    yield "with a one", _with(x, 0, 1)
    yield "with a tie", _with(x, 0, x.flat[1])
    yield "all equal", np.full_like(x, x.flat[0] or 0.5)
    for end, words in (0, "first"), (-1, "last"):
        # The identity, as a quaternion, and a point on an axis.
        yield (
            f"1 in the {words} place and else 0",
            np.broadcast_to(np.eye(x.shape[-1], dtype=x.dtype)[end], x.shape),
        )
    # Its rows are then likely to take different branches.
    yield "drawn at random", np.random.default_rng(0).standard_normal(x.shape).round(2)
    if is_masked:
        yield "with one of 100", _with(x, 0, 100)
        yield "with one of -100", _with(x, 0, -100)
        yield "with one -inf", _with(x, 0, -np.inf)
        yield "with a row of -inf", _first_row(x, -np.inf)
    if x.ndim < 2:
        return
    yield "with a zero row", _first_row(x, 0)
    yield "the identity", np.broadcast_to(np.eye(*x.shape[-2:], dtype=x.dtype), x.shape)
    if x.shape[-2] > 1:
        yield "with two equal rows", _first_row(x, x.reshape(-1, x.shape[-1])[1])
        yield "triangular", np.triu(x)
        # A black pixel, or an empty column.
        yield "with a zero column", np.where(np.arange(x.shape[-1]) == 0, 0, x)


def _with(x: Any, offset: int, number: Any) -> Any:
    changed = x.copy()
    changed.flat[offset] = number
    return changed


def _first_row(x: Any, row: Any) -> Any:
    changed = x.reshape(-1, x.shape[-1]).copy()
    changed[0] = row
    return changed.reshape(x.shape)
