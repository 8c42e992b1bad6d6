"""The reasons for which a derivative that fails the check is still no fault."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ...checker.findings import Findings
from ...checker.places import DISAGREES, Place
from ...checker.subject import FLOAT32_EPSILON, REVERSE
from ..excerpts import arrays
from .programs import Data, Program
from .screening import Screen

_MEANT = re.compile(
    r"straight[- _]?through|(?<![a-z])ste(?![a-z])|surrogate"
    r"|(revers|scal|clip)\w*[ _]?grad|grad(ient)?[ _]?revers"
    r"|identity (on|in) the forward|added to (the|its) gradient",
    re.I,
)
# These staircases get the slope of what they round.
_STAIRCASES = re.compile(r"nextafter|fake_?quant")
_LIMITED = re.compile(
    r"(?i)(gradient|derivative)[^.]{0,80}only [^.]{0,20}(supported|finite|defined)"
)
# Its square still fits float16.
_LARGE_IN_HALF = 250
_DELIBERATE = {"stop_gradient", "detach", ".data", "no_grad", "item", "float", "tolist", "numpy"}


def is_meant(
    program: Program, data: Data, wrt: Sequence[str], found: Findings, place: Place | None
) -> bool:
    """A stop, a number taken out for a setting, or what the docstring owns up to."""
    is_draw = program.function == f"{program.adapter}.normal"
    if found.outcome == "wrong" and (is_draw or _STAIRCASES.search(program.function)):
        return True
    if found.kind.startswith("missing") and not place:
        # The framework gives no gradient at all by an argument that it takes for a constant.
        subject = program.subject(data, wrt)
        subject.gradient(subject.point, REVERSE)
        return bool(subject.unreached)
    if found.kind.startswith("missing") and place and place.operation in _DELIBERATE:
        return True
    words = program.words
    if found.outcome != "wrong":
        return bool(_LIMITED.search(words))
    if not (place and place.complaint.startswith(DISAGREES)):
        return False
    # A rule that gives a slope to a staircase stands in for one on purpose.
    return found.evidence.get("right") == 0 or bool(_MEANT.search(f"{words} {place.operation}"))


def is_undefined(program: Program, data: Data, place: Place | None) -> bool:
    """Whether the result is arbitrary, as a phase, a full basis or an element set twice is."""
    if program.function.endswith("svd") and _has_full_basis(program, data):
        return True
    # In another layout, it reads memory that is not its argument's.
    if "as_strided" in program.function and program.setting in program.dialect.layouts:
        return True
    # Compiled, it no longer refuses a loss that depends on the phase, though the search does.
    if not place and program.function.endswith(".eig"):
        return True
    if place and re.search("eig|svd", place.operation):
        return any("complex" in str(x.dtype) for x in arrays.arrays_in(data))
    indices = (arrays.numbers_of(x) for x in arrays.arrays_in(data) if "int" in str(x.dtype))
    is_setter = re.search(r"unpool|(scatter|put|index_copy)$", program.function, re.I)
    return bool(is_setter) and any(len(np.unique(x)) < x.size for x in indices)


def _has_full_basis(program: Program, data: Data) -> bool:
    """Of an SVD: whether it has more singular vectors on one side than singular values."""
    sides = arrays.arrays_in(data)[0].shape[-2:]
    if min(sides) == max(sides):
        return False
    result = program.loss(*data.values())
    results = arrays.arrays_in([*result] if isinstance(result, tuple) else result)
    return any(x.shape[-2:] == (max(sides),) * 2 for x in results)


def is_only_at_infinity(screen: Screen) -> bool:
    """An infinite element has no derivative of its own, though the others do."""
    point = screen.subject.point
    gradients = (screen.subject.gradient(point, mode) for mode in screen.subject.modes)
    return all(
        np.isfinite(g[np.isfinite(x)]).all() for found in gradients for g, x in zip(found, point)
    )


def is_out_of_range(screen: Screen) -> bool:
    """In a half type, a derivative that is large enough is right to overflow."""
    subject = screen.subject
    if max(subject.epsilons) <= FLOAT32_EPSILON:
        return False
    return any((abs(g) > _LARGE_IN_HALF).any() for g in subject.wide_gradient(subject.point))
