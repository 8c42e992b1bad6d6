"""Have the checker judge a suspect, drop what is no fault, and say whose the rest is."""

from __future__ import annotations

import linecache
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...checker.errors import FunctionRaised
from ...checker.findings import Findings
from ...checker.frames import Frame
from ...checker.places import BRANCHES, Place
from . import domains, excuses
from .programs import Data, NotOffered, Program
from .screening import Screen

# Their own derivative does not exist everywhere, so a NaN from one is the fault of what calls it.
_SINGULAR = re.compile(
    "sqrt|pow|div|acos|asin|atan|angle|norm|hypot|std|eig|svd|recip|abs|cbrt|mul|dot|select"
    "|log(?!.*exp)|^exp"
)


@dataclass(frozen=True)
class Accusation:
    # The one that was tried, or a form of it that stays within the function's domain.
    program: Program
    found: Findings
    wrt: Sequence[str]
    order: int
    # The same for every failure with this cause, whatever the release.
    origin: str
    # None if that is not known.
    is_frameworks: bool | None


class Excused(Exception):
    """The function's derivative differs from its slope for a reason that holds at any point."""

    def __init__(self, leaves: Sequence[str], form: Program | None = None) -> None:
        """`form` keeps to the inputs for which the derivative is meant."""
        self.leaves, self.form = leaves, form


def accusation(
    program: Program, data: Data, wrt: Sequence[str], order: int, *, is_degenerate: bool = False
) -> Accusation | None:
    """Raises `Excused`. Where all arrays are degenerate, only one that moves the value counts."""
    if not (found := program.failure(data, wrt, order)):
        return None
    order = order if "Hessian" in found.kind or found.outcome == "error" else 1
    place = found.places[0] if found.places else None
    is_wrong = found.outcome == "wrong"
    if excuses.is_meant(program, data, wrt, found, place):
        if not is_wrong:
            return None
        raise Excused(found.leaves)
    if is_wrong and excuses.is_undefined(program, data, place):
        raise Excused(found.leaves)
    try:
        screens = [Screen(program.subject(data, wrt))]
        point, leaves = screens[0].subject.point, range(len(screens[0].subject.point))
        if order == 2 and found.outcome != "error":
            screens.append(
                Screen(screens[0].subject.second_order(screens[0].direction(point, leaves)))
            )
        if domains.is_outside(program, data, wrt):
            return None
        if found.outcome != "error" and domains.is_moved_outside(
            program, data, wrt, is_wrong=is_wrong
        ):
            return None
    except (FunctionRaised, NotOffered):
        return None
    if not all(screen.has_derivative(point, leaves) for screen in screens):
        return None
    # A mask or a count that is kept as floats moves the value only in jumps.
    accused = [n for n in leaves if screens[0].subject.names[n] in found.leaves] or leaves
    if (is_degenerate or found.kind.startswith("missing")) and not screens[0].moves(point, accused):
        return None
    if is_wrong and (forms := domains.in_one_triangle(program, data, wrt)):
        failures = [form.failure(data, wrt, order) for form in forms]
        if None in failures:
            raise Excused(found.leaves, forms[failures.index(None)])
        if failures[0] and failures[0].kind != found.kind:
            return accusation(forms[0], data, wrt, order)
    if found.outcome == "nonfinite" and excuses.is_out_of_range(screens[-1]):
        return None
    if (
        found.outcome == "nonfinite"
        and "forward" not in found.mode
        and excuses.is_only_at_infinity(screens[-1])
    ):
        return None
    return Accusation(program, found, wrt, order, *_origin(program, found, place))


def _origin(program: Program, found: Findings, place: Place | None) -> tuple[str, bool | None]:
    package = program.function.partition(".")[0]
    # A setting is accused only if the plain call is right.
    is_frameworks: bool | None = package == program.adapter or any(
        word in f"{found.mode} {program.setting}" for word in ("compiled", "sharded")
    )
    if not place:
        return program.function, is_frameworks or None
    if place.is_frameworks and (found.outcome == "wrong" or not _SINGULAR.search(place.operation)):
        return f"the rule of {place.operation}", True
    if "custom rule" in place.complaint and place.operation.isidentifier():
        return f"the custom rule of {place.operation}", is_frameworks
    # The framework's own branch may be a slip in its rule, or its choice at the caller's kink.
    if place.operation in BRANCHES and place.within not in ("", *BRANCHES):
        is_frameworks = is_frameworks or None
    module: Any = sys.modules[package]
    home = module.__file__.removesuffix("__init__.py")
    frames = [
        x for x in [Frame(place.file, place.line, ""), *place.stack] if x.file.startswith(home)
    ]
    if not frames and found.outcome == "error":
        return re.sub(r"\d+", "N", found.kind), is_frameworks
    if not frames:
        # Several of a framework's functions are often one operator.
        return f"{place.within or program.function}: {place.operation}", is_frameworks
    # By its text, since a line's number changes with every edit above it.
    file, line, _ = frames[-1]
    return (
        f"{package}/{file.removeprefix(home)}: {linecache.getline(file, line).strip()}",
        is_frameworks,
    )
