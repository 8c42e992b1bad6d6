"""Hold a probe's results against the reference. An alarm is a failure that is not yet confirmed."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from adbench.hunt.probes import Probe
from adbench.hunt.series import Trial
from adbench.language.dtypes import limits_of, rounded_to
from adbench.language.operations import public_name
from adbench.language.plan import Plan
from adbench.language.points import Place, Point
from adbench.outcome import Outcome
from adbench.reference.answer import Answer, answer, hold_against
from adbench.reference.arithmetic import TooMuchWork
from adbench.reference.evaluation import evaluate_within
from adbench.reference.tolerance import Tolerance

# A point that needs more of the reference's work than this is left out.
_MOST_WORK = 60_000


@dataclass(frozen=True)
class Alarm:
    probe: Probe
    point: Point
    outcome: Outcome
    # Whether it is only a matter of range or of lost digits, far from ordinary numbers.
    is_slight: bool
    # A point at which the same program is right.
    sound: Point | None

    @property
    def operation(self) -> str:
        return public_name(self.probe.example.operation)

    @property
    def order(self) -> int:
        return sum(name != "jit" for name in self.probe.transform)


def decided_points(probe: Probe, plan: Plan) -> list[tuple[Point, Answer]]:
    """The points at which there is a right answer: no kink, tie, pole or overflow."""
    found = []
    # As for any plain value, a lost tail is let pass.
    tolerance = Tolerance(atol=100 * float(limits_of(plan.dtype).eps) * _is_plain(probe))
    for point in probe.points:
        inputs = {name: rounded_to(plan.dtype, x) for name, x in point.inputs.items()}
        if all(np.isfinite(x).all() for x in inputs.values()):
            with suppress(TooMuchWork):
                there = replace(plan, inputs=inputs)
                right = answer(there, tolerance, evaluate_within(there, _MOST_WORK))
                if not any(right.doubts) and right.sharpness < 1:
                    found.append((point, right))
    return found


def _is_plain(probe: Probe) -> bool:
    return not set(probe.transform) - {"jit"}


def alarms_of(probe: Probe, decided: list[tuple[Point, Answer]], trial: Trial) -> Iterator[Alarm]:
    judged = [(decided[n][0], *_judge(*decided[n], got)) for n, got in trial.results.items()]
    sound = next((point for point, outcome, _ in judged if outcome == Outcome.PASS), None)
    for point, outcome, is_slight in judged:
        if outcome not in (Outcome.PASS, Outcome.INCONCLUSIVE):
            yield Alarm(probe, point, outcome, is_slight, sound)


def _judge(point: Point, right: Answer, got: list[float] | Outcome) -> tuple[Outcome, bool]:
    in_tail = point.place == Place.TAIL
    if isinstance(got, Outcome):
        return got, in_tail and got == Outcome.ERROR
    if len(got) != len(right.values):
        return Outcome.WRONG, False
    finding, worst = hold_against({"shape": list(right.shape), "data": got}, right)
    if finding.outcome != Outcome.WRONG or worst is None:
        return finding.outcome, in_tail
    error, epsilon = abs(got[worst] - right.values[worst]), float(limits_of(right.dtype).eps)
    if not right.values[worst] and error < math.sqrt(epsilon) * right.scale:
        # Where the truth is exactly 0, another algorithm may leave some rounding.
        return Outcome.INCONCLUSIVE, False
    is_small = error <= max(100 * epsilon * max(right.scale, 1), 4 * right.slack[worst])
    return Outcome.WRONG, in_tail or is_small
