"""The reference's answer, and the rule by which a framework's value is held against it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adbench.language.literals import flatten, shape_of
from adbench.language.plan import Plan
from adbench.language.program import Shape
from adbench.outcome import Finding, Outcome
from adbench.reference.comparison import Value, allowance, mismatch, position, shape_fault, worst_of
from adbench.reference.evaluation import evaluate
from adbench.reference.numbers import Undefined
from adbench.reference.tolerance import Tolerance

# How many times its own bound on rounding the reference allows.
_SAFETY = 4
# An error this large beside the largest element leaves the result with no correct digit.
_NO_DIGITS = 0.1


@dataclass(frozen=True)
class Answer:
    shape: Shape
    # NaN where there is none, and then `doubts` has the reason.
    values: list[float]
    slack: list[float]
    doubts: list[str]


def joined_shape(parts: Sequence[Shape]) -> Shape:
    """As the workers join parts: stacked if they are of one shape, and otherwise flat."""
    if len(parts) == 1:
        return parts[0]
    return (len(parts), *parts[0]) if len(set(parts)) == 1 else (sum(map(math.prod, parts)),)


def answer(plan: Plan, tolerance: Tolerance) -> Answer:
    rtol = math.sqrt(np.finfo(plan.dtype).eps) if tolerance.rtol is None else tolerance.rtol
    values, slack, doubts = [], [], []
    for x in (x for part in evaluate(plan) for x in part.flat):
        radius, middle = x.ball.rad(), x.ball.mid()
        # So far below the rounding, what is left is the reference's own.
        value = 0.0 if abs(middle) < radius * 2.0**-64 else float(middle)
        values.append(value)
        slack.append(_SAFETY * float(radius) + rtol * abs(value) + tolerance.atol)
        doubts.append(x.reason if type(x) is Undefined else "")
    return Answer(joined_shape(plan.parts), values, slack, doubts)


def with_expected(
    right: Answer, expected: object, tolerance: Tolerance, dtype: str
) -> Answer | str:
    """Fills in what the reference cannot decide, or says where the case contradicts it."""
    values, slack = list(right.values), list(right.slack)
    for n, stated in enumerate(flatten(expected)):
        allowed = allowance(stated, tolerance, 1e-6 if dtype == "float64" else 1e-3)
        if right.doubts[n]:
            values[n], slack[n] = stated, allowed
        elif not abs(stated - values[n]) <= allowed + slack[n]:
            return f"the case expects {stated!r}{_at(n, right.shape)}, but it is {values[n]!r}"
    return Answer(right.shape, values, slack, [""] * len(values))


def fits(expected: object, plan: Plan) -> bool:
    shape = joined_shape(plan.parts)
    return shape_of(expected) in (shape, (math.prod(shape),))


def excesses(got: Sequence[float], right: Answer) -> list[float]:
    """Each element's error in units of its tolerance: above 1 is wrong. Undecided ones are 0."""

    def excess(found: float, wanted: float, slack: float, doubt: str) -> float:
        if doubt or found == wanted or (math.isnan(found) and math.isnan(wanted)):
            return 0.0
        comparable = math.isfinite(found) and math.isfinite(wanted) and slack
        return abs(found - wanted) / slack if comparable else math.inf

    return list(map(excess, got, right.values, right.slack, right.doubts))


def hold_against(value: Value, right: Answer) -> tuple[Finding, int | None]:
    """The finding, and the offset of the worst element."""
    if finding := shape_fault(value, right.shape):
        return finding, None
    got, wanted = value["data"], right.values
    excess = excesses(got, right)
    worst = worst_of(got, wanted, excess)
    if excess[worst] > 1:
        message = f"got {got[worst]!r}, reference {wanted[worst]!r} ± {right.slack[worst]:.2g}"
        return mismatch(got[worst], wanted[worst], message + _at(worst, right.shape)), worst
    if doubt := next(filter(None, right.doubts), None):
        return Finding(Outcome.INCONCLUSIVE, doubt), right.doubts.index(doubt)
    # A result that is all zeros has no scale of its own.
    largest = max(map(abs, wanted)) or 1.0
    for n, (found, exact) in enumerate(zip(got, wanted, strict=True)):
        if abs(found - exact) > _NO_DIGITS * largest:
            why = f"rounding alone can turn {exact!r} into {found!r}{_at(n, right.shape)}"
            return Finding(Outcome.INCONCLUSIVE, f"hopeless conditioning: {why}"), n
    return Finding(Outcome.PASS), worst


def _at(offset: int, shape: Shape) -> str:
    return f" at {position(offset, shape)}" if shape else ""
