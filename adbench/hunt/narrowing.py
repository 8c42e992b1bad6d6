"""Reduce a program of several operations to those that its failure needs."""

import threading
import time
from contextlib import suppress

import numpy as np

from adbench.hunt.alarms import Alarm
from adbench.hunt.prober import Prober
from adbench.hunt.probes import probe_around, with_transform
from adbench.language.plan import make_plan
from adbench.language.schema import Computation
from adbench.outcome import Outcome
from adbench.reference.evaluation import evaluate
from adbench.triage.reduce import computations
from adbench.triage.reduce.search import Proposal, search

_MOST_S = 120


def narrowed(alarm: Alarm, prober: Prober, cancel: threading.Event) -> Alarm | None:
    """None if the failure turns out to be the program's own."""
    best = alarm

    def fails(computation: Computation) -> bool:
        nonlocal best
        probe = probe_around(computation)
        # The other points can give it a control.
        for found in prober.alarms([probe], cancel):
            if found.point is probe.points[0] and found.outcome == alarm.outcome:
                best = found
                return True
        return False

    def accepts(_: Computation, proposal: Proposal[Computation], __: threading.Event) -> bool:
        return fails(proposal.subject)

    start = alarm.probe.at(alarm.point.inputs)
    # With `grad`, every smaller program would have to end in a sum.
    freer = with_transform(start, ["vjp" if name == "grad" else name for name in start.transform])
    if "grad" in start.transform and fails(freer):
        start = freer
    passes = computations.passes(by_value=alarm.outcome == Outcome.WRONG)
    with suppress(TimeoutError):
        list(search(start, passes, computations.size, accepts, 1, time.monotonic() + _MOST_S))
    is_own = best.outcome == Outcome.NONFINITE and not _is_smooth(best.probe.at(best.point.inputs))
    return None if is_own else best


def _is_smooth(computation: Computation) -> bool:
    """Whether every step has a derivative, even where its result is not used.

    If one has none, the frameworks document that its NaN may spread.
    """
    transform = [*(name for name in computation.transform if name == "vmap"), "jvp"]
    for function in computations.steps(computation):
        step = with_transform(computation, transform).model_copy(update={"function": function})
        if np.isnan(evaluate(make_plan(step)).values).any():
            return False
    return True
