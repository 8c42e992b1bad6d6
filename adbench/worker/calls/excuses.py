"""The reasons for which a derivative that fails the check is still no fault."""

from __future__ import annotations

import inspect
import pkgutil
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
    r"|identity (on|in) the forward",
    re.I,
)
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
    if found.kind.startswith("missing") and not place:
        # The framework gives no gradient at all by an argument that it takes for a constant.
        subject = program.subject(data, wrt)
        subject.gradient(subject.point, REVERSE)
        return bool(subject.unreached)
    if found.kind.startswith("missing") and place and place.operation in _DELIBERATE:
        return True
    try:
        text = inspect.getdoc(pkgutil.resolve_name(program.function)) or ""
    except (AttributeError, ImportError, ValueError):
        text = ""
    words = " ".join(f"{program.function} {text}".split())
    if found.outcome != "wrong":
        return bool(_LIMITED.search(words))
    if not (place and place.complaint.startswith(DISAGREES)):
        return "nextafter" in program.function
    # A rule that gives a slope to a staircase stands in for one on purpose.
    return found.evidence.get("right") == 0 or bool(_MEANT.search(f"{words} {place.operation}"))


def is_undefined(program: Program, data: Data, place: Place | None) -> bool:
    """Whether the result is arbitrary: a complex eigenvector's phase, or an element set twice."""
    if place and re.search("eig|svd", place.operation):
        return any("complex" in str(x.dtype) for x in arrays.arrays_in(data))
    indices = (arrays.numbers_of(x) for x in arrays.arrays_in(data) if "int" in str(x.dtype))
    is_setter = re.search(r"unpool|(scatter|put|index_copy)$", program.function, re.I)
    return bool(is_setter) and any(len(np.unique(x)) < x.size for x in indices)


def reads_one_triangle(program: Program, data: Data, wrt: Sequence[str], order: int) -> bool:
    """Then it is meant for symmetric or triangular matrices, and need only be right among those."""
    module = program.dialect.namespace
    for name in wrt:
        x = data[name]
        if not (arrays.is_array(x) and x.ndim > 1 and x.shape[-1] == x.shape[-2]):
            continue
        screen, numbers = Screen(program.subject(data, [name])), arrays.numbers_of(x)
        shift = np.random.default_rng(0).uniform(0.01, 0.02, numbers.shape)
        for read, unread, side in ("triu", np.tril(shift, -1), 1), ("tril", np.triu(shift, 1), -1):
            subject, point = screen.subject, screen.point_of({name: numbers + unread})
            if screen.has_value(point) and subject.value(point) == subject.value(subject.point):
                half = f"{module}.{read}({name})"
                mirror = f"{module}.{read}({name}, {side}).swapaxes(-1, -2).conj()"
                forms = (program.through(name, x, data) for x in (half, f"({half} + {mirror})"))
                return not all(form.failure(data, wrt, order) for form in forms)
    return False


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
