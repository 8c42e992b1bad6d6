"""Choose the place to show for a failure, or say why there is none."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from .directions import slope_along
from .elements import word_for
from .errors import FunctionRaised, NoPlace, first_line
from .estimator import Estimator
from .findings import listed
from .places import PIECED, Place
from .subject import Subject, Vector
from .survey import Comparison

_MOST_CUTS = 60
# These hand a value on as it is. The other cuts are flat, but for where they jump.
REBUILDING = "tensor", "as_tensor", "new_tensor", "Parameter"
_PASSING = {"item", "tolist", "numpy", "array", "float", *REBUILDING}
_TO_INTEGERS = {"convert_element_type", "to", "long", "int", "byte", "short"}
_JUMPING = f"{PIECED}, where {{}} jumps"

# The places, and the reason if none of them has a line.
Placing = tuple[Sequence[Place], str]


def placed(search: Callable[[], Sequence[Place]]) -> Placing:
    """A verdict stands even if its place cannot be found."""
    try:
        places = search()
    except NoPlace as error:
        return [], str(error)
    except Exception as error:
        traceback.print_exc()
        cause = error.__cause__ if isinstance(error, FunctionRaised) else error
        return [], f"the search for it raised {first_line(cause)}"
    if not places:
        return [], "no single operation accounts for it"
    return places, "" if places[0].line else "the framework kept none for that operation"


def cutting(place: Place) -> Place:
    reason = "a cast to integers has no slope" if place.operation in _TO_INTEGERS else ""
    return replace(place, complaint="{} cuts the gradient", reason=reason)


def wrong_places(estimator: Estimator, point: Vector, fault: Comparison) -> list[Place]:
    if not estimator.is_wide:
        raise NoPlace("the search needs the function to run in float64")
    if cuts := _guilty_cuts(estimator, point, fault):
        return [cutting(x) if x.operation in _PASSING else x.saying(_JUMPING) for x in cuts]
    ((leaf, part),) = fault.move.direction.items()
    step = {leaf: fault.estimate.step * part.astype("float64")}
    return estimator.subject.wrong_places(point, step, fault.held)


def _guilty_cuts(estimator: Estimator, point: Vector, fault: Comparison) -> list[Place]:
    """The fewest cuts that make the claim right when they stand still, the last of them first."""
    cuts, step = estimator.subject.cuts, fault.estimate.step

    def explain(names: Collection[str]) -> bool:
        change = estimator.line(point, fault.move.direction, [*fault.held, *names])
        return abs((change(step) - change(-step)) / (2 * step) - fault.claim) < fault.distance / 10

    needed = list(cuts)
    if not (estimator.can_hold and 0 < len(needed) <= _MOST_CUTS and explain(needed)):
        return []
    for name in needed[::-1]:
        if (rest := [other for other in needed if other != name]) and explain(rest):
            needed = rest
    return [cuts[name] for name in reversed(needed)]


def first_bad_backend(subject: Subject, point: Vector, fault: Comparison | None) -> list[str]:
    """A sentence on it. Without a `fault`, bad means not finite."""
    right: list[str] = []
    for backend in subject.backends:
        try:
            gradient = subject.gradient(point, backend)
        except FunctionRaised:
            break
        miss = fault and abs(slope_along(gradient, fault.move.direction) - fault.estimate.slope)
        if word_for(gradient) or (fault and miss and miss > fault.distance / 2):
            before = f", and it is right with {listed(right)}" if right else ""
            return [f"the first backend to fail is {backend}{before}"]
        right.append(backend)
    return [f"it is right with the backends {listed(right)}"] if right else []
