"""How a script, and how a computation, is shrunk, run as a job and written to a file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from adbench.cases.case import Kind
from adbench.cases.writing import case_text
from adbench.engine.job import Job
from adbench.language.schema import Computation
from adbench.outcome import Outcome
from adbench.reference.written_once import WrittenOnce
from adbench.triage.reduce import computations, scripts
from adbench.triage.reduce.search import Pass
from adbench.triage.reduce.trials import Failure
from adbench.triage.standalone import standalone


@dataclass(frozen=True)
class Strategy:
    start: Any
    passes: Sequence[Pass[Any]]
    size: Callable[[Any], tuple[int, ...]]
    # What the first number of a size counts.
    unit: str
    job: Callable[[Any], Job]


def reducible(job: Job) -> Job:
    """The job in a form that can be shrunk: a script, a check, or a bare computation."""
    settings = job.variant.settings
    if settings.computation:
        return _with_computation(job, settings.computation)
    if (
        (job.code.kind == "script" and not settings.raises)
        or settings.check
        or job.case.is_watched_step
    ):
        return job
    text = standalone(job, with_files=False)
    settings = settings.model_copy(update={"params": {}, "expected": None, "raises": None})
    return _with_script(replace(job, variant=replace(job.variant, settings=settings)), text)


def strategy_for(job: Job, failure: Failure, *, cautious: bool) -> Strategy:
    if computation := job.variant.settings.computation:
        by_value = failure.outcome in (Outcome.WRONG, Outcome.NONFINITE)
        edits = computations.passes(by_value=by_value)
        return Strategy(
            computation, edits, computations.size, "operations", partial(_with_computation, job)
        )
    passes = scripts.Scripts(job.code.path.suffix.lower(), failure.assertion, cautious).passes()
    return Strategy(job.code.text, passes, scripts.size, "lines", partial(_with_script, job))


def file_text(job: Job) -> str:
    if not job.variant.once:
        return job.code.text
    heading = {"title": job.case.title, "source": job.case.source}
    return case_text(heading | job.variant.settings.model_dump(exclude_defaults=True))


def _with_script(job: Job, text: str) -> Job:
    kind: Kind = "check" if job.variant.settings.check else "script"
    return job.with_code(replace(job.code, kind=kind, text=text))


def _with_computation(job: Job, computation: Computation) -> Job:
    settings = job.variant.settings.model_copy(
        update={"computation": computation, "expected": None}
    )
    once = WrittenOnce(computation, settings.tolerance, None, on_gpu=settings.needs.gpu)
    return replace(job, variant=replace(job.variant, settings=settings, once=once))
