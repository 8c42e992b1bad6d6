"""Tell when an awkward input has left the function's domain, though its value is finite."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..excerpts import arrays
from .programs import Data, Program
from .screening import Screen

# A value that grows by this factor was divided by a rounding error.
_EXPLOSION = 1e10


def is_outside(program: Program, data: Data, wrt: Sequence[str]) -> bool:
    """Raises `FunctionRaised` and `NotOffered`."""
    usual = program.data
    varied = [name for name in data if _differs(data[name], usual[name])]
    for words, holds in _DEMANDS.items():
        has_left = (holds(usual[name]) and not holds(data[name]) for name in varied)
        if re.search(words, program.words) and any(has_left):
            return True
    if abs(_value(program, data)) > _EXPLOSION * (1 + abs(_value(program, usual))):
        return True
    # As from a box with no area.
    results = arrays.arrays_in(program.loss(*arrays.copied(data).values()))
    if results and not arrays.count_of(results):
        return True
    # Such as a singular matrix beside the accused argument.
    others = [name for name in varied if name in program.floats and name not in wrt]
    return bool(others) and Screen(program.subject(data, others)).has_jump()


def is_moved_outside(program: Program, data: Data, wrt: Sequence[str], *, is_wrong: bool) -> bool:
    """Whether its setting takes it out of its domain, or by making numbers equal, onto a kink.

    A kink excuses only a NaN, as in the distance of an array from itself: any slope that it is
    given must still add up. Raises `FunctionRaised` and `NotOffered`.
    """
    changed = program.changed(data)
    # As from a vector of zeros, which has no direction.
    if any(_has_nan(x) and not _has_nan(data[name]) for name, x in changed.items()):
        return True
    if not program.form.ties:
        return False
    given, free = {**data, **changed}, [x for x in program.floats if x in wrt or x in changed]
    if is_outside(plain := Program(program.call, program.adapter), given, free):
        return True
    point = (screen := Screen(plain.subject(given, free))).subject.point
    return not is_wrong and not screen.has_derivative(point, range(len(point)))


def keeps_sizes(program: Program, data: Data, smaller: Data) -> bool:
    """Whether no axis was cut whose length the docstring states, as in 3x3 or (B, 3, H, W)."""
    prose = program.words.partition(">>>")[0]
    stated = {int(size) for size in re.findall(r"(?<=[x(,]) ?(\d)(?=[x,)]| tensor)", prose)} - {1}
    pairs = zip(arrays.arrays_in(data), arrays.arrays_in(smaller))
    return all(a.shape.count(n) <= b.shape.count(n) for a, b in pairs for n in stated)


def in_one_triangle(program: Program, data: Data, wrt: Sequence[str]) -> list[Program]:
    """If it reads only one: its forms for triangular and symmetric matrices. One must be right."""
    module = program.dialect.namespace
    for name in wrt:
        x = data[name]
        if not _is_square(x):
            continue
        screen, numbers = Screen(program.subject(data, [name])), arrays.numbers_of(x)
        shift = np.random.default_rng(0).uniform(0.01, 0.02, numbers.shape)
        for read, unread, side in ("triu", np.tril(shift, -1), 1), ("tril", np.triu(shift, 1), -1):
            subject, point = screen.subject, screen.point_of({name: numbers + unread})
            if screen.has_value(point) and subject.value(point) == subject.value(subject.point):
                # Such a matrix's diagonal is taken to be real.
                strict = f"{module}.{read}({name}, {side})"
                half = f"{strict} + {module}.tril({module}.triu({name})).real"
                forms = half, f"{half} + {strict}.swapaxes(-1, -2).conj()"
                return [program.through(name, f"({x})", data) for x in forms]
    return []


def _has_nan(x: Any) -> bool:
    return bool(np.isnan(arrays.numbers_of(x)).any())


def _is_square(x: Any) -> bool:
    return bool(arrays.is_array(x) and x.ndim > 1 and x.shape[-1] == x.shape[-2])


def _differs(x: Any, usual: Any) -> bool:
    return arrays.is_array(x) and not np.array_equal(*map(arrays.numbers_of, (x, usual)))


def _is_definite(x: Any) -> bool:
    """Whichever triangle is read."""
    if not _is_square(x):
        return False
    numbers = np.nan_to_num(arrays.numbers_of(x).astype(complex))
    values = np.linalg.eigvalsh([numbers, numbers.swapaxes(-1, -2)])
    return bool((values > 1e-6 * abs(numbers).max()).all())


def _has_full_rank(x: Any) -> bool:
    """In its first columns, if it is wide."""
    if x.ndim < 2:
        return False
    size = min(x.shape[-2:])
    return bool((np.linalg.matrix_rank(arrays.numbers_of(x)[..., :size]) == size).all())


def _value(program: Program, data: Data) -> float:
    subject = program.subject(data, program.floats)
    return subject.value(subject.point)


# By a docstring's words, what an array must be.
_DEMANDS: dict[str, Callable[[Any], bool]] = {
    r"(?i)positive[- ](semi-? ?)?definite": _is_definite,
    r"only well-defined if .{,80} linearly independent": _has_full_rank,
    r"fully masked-out.{,80} undefined": lambda x: arrays.numbers_of(x).any(),
    r"undefined if \S+ is negative": lambda x: (arrays.numbers_of(x).real >= 0).all(),
}
