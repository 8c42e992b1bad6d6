"""Compare a value with the one that a case expects."""

import math
from collections.abc import Sequence

from adbench.cases.schema import Tolerance
from adbench.cases.values import flatten, shape_of
from adbench.observation import Event
from adbench.outcome import Finding, Outcome

DEFAULT_RTOL = 1e-6


def compare(value: Event, expected: object, tolerance: Tolerance) -> Finding:
    shape = list(shape_of(expected))
    if value["shape"] != shape:
        message = f"got shape {value['shape']}, expected {shape}"
        return Finding(Outcome.WRONG, message, "wrong shape")
    got, wanted = value["data"], flatten(expected)
    misses = [_miss(g, w, tolerance) for g, w in zip(got, wanted, strict=True)]
    if not any(misses):
        return Finding(Outcome.PASS)
    lost = [n for n, w in enumerate(wanted) if math.isfinite(w) and not math.isfinite(got[n])]
    worst = lost[0] if lost else misses.index(max(misses))
    message = f"got {got[worst]!r}, expected {wanted[worst]!r}"
    if shape:
        message += f" at {position(worst, shape)}; {sum(map(bool, misses))} of {len(got)} differ"
    if lost:
        return Finding(Outcome.NONFINITE, message, "nonfinite value")
    return Finding(Outcome.WRONG, message, "wrong value")


def position(offset: int, shape: Sequence[int]) -> list[int]:
    index: list[int] = []
    for length in reversed(shape):
        offset, remainder = divmod(offset, length)
        index.insert(0, remainder)
    return index


def _miss(got: float, wanted: float, tolerance: Tolerance) -> float:
    """0 within the tolerance, else the relative error. NaN matches only an expected NaN."""
    if not (math.isfinite(got) and math.isfinite(wanted)):
        return 0.0 if got == wanted or (math.isnan(got) and math.isnan(wanted)) else math.inf
    rtol = DEFAULT_RTOL if tolerance.rtol is None else tolerance.rtol
    if abs(got - wanted) <= tolerance.atol + rtol * abs(wanted):
        return 0.0
    return abs(got - wanted) / abs(wanted) if wanted else math.inf
