"""`adbench reduce`."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from adbench import planning, terminal
from adbench.cases.discovery import find_variant
from adbench.cases.schema import Computation
from adbench.cases.writing import case_text, check_output, write_whole
from adbench.errors import HarnessError, UsageError
from adbench.execution import execute
from adbench.export.program import standalone
from adbench.job import Job, Options
from adbench.once.computation import WrittenOnce
from adbench.outcome import FAILURES, Outcome
from adbench.parents import Parents
from adbench.reduce import computations, scripts
from adbench.reduce.search import Pass, Proposal, search
from adbench.reduce.trials import Failure, Trials, error_of
from adbench.runners import FRAMEWORK_OF_SUFFIX
from adbench.runners.protocol import Preparation

Say = Callable[[str], None]


@dataclass(frozen=True)
class _Form:
    """How one kind of subject, a script's text or a computation, is shrunk, run and written."""

    start: Any
    passes: Sequence[Pass[Any]]
    size: Callable[[Any], tuple[int, ...]]
    unit: str
    job: Callable[[Any], Job]
    text: Callable[[Any], str]


def reduce(
    argument: str,
    *,
    variant_name: str,
    specs: Sequence[str],
    output: Path,
    options: Options,
    workers: int,
    budget_s: float | None,
    julia_bridge: str,
) -> None:
    out, began = terminal.console(), time.monotonic()

    def say(text: str) -> None:
        terminal.paragraph(out, text)

    case, variant = find_variant(argument, variant_name)
    suffixes = [s for s, framework in FRAMEWORK_OF_SUFFIX.items() if framework in variant.code]
    check_output(output, [".toml"] if variant.once else suffixes, case)
    if variant.settings.ladder or variant.settings.repetition:
        raise UsageError("a leak or a blow-up is a measurement, which reduce cannot hold still")
    if not variant.once:
        framework = FRAMEWORK_OF_SUFFIX[output.suffix.lower()]
        variant = replace(variant, code={framework: variant.code[framework]})
    case = replace(case, variants={variant.name: variant})
    environments = planning.prepare_every([case], specs, Preparation(say, julia_bridge))
    jobs = [_reducible(Job(case, variant, environment, options)) for environment in environments]

    with Parents() as parents:
        trials = Trials(parents, workers)
        job, failure = _find_failure(jobs, trials, say)
        form = _computation(job, failure) if variant.once else _script(job, failure, trials, say)
        errors: dict[str, float] = {}

        def accepts(best: Any, proposal: Proposal[Any], cancel: threading.Event) -> bool:
            if not (row := trials.still_fails(form.job(proposal.subject), cancel)):
                return False
            error = errors[repr(proposal.subject)] = error_of(row)
            if not (proposal.keeps_error and failure.outcome == Outcome.WRONG):
                return True
            before = errors.get(repr(best), trials.error)
            return before / 2 <= error <= before * 2

        found = [form.start]
        write_whole(output, form.text(form.start))
        say(f"Reducing {form.size(form.start)[0]} {form.unit}. Ctrl-C keeps the best so far.")
        deadline = budget_s and began + budget_s
        try:
            for best in search(form.start, form.passes, form.size, accepts, workers, deadline):
                write_whole(output, form.text(best))
                found.append(best)
                seconds, (count, *_) = time.monotonic() - began, form.size(best)
                size = f"{count} {form.unit}, {len(form.text(best)):,} characters"
                say(f"{seconds:.0f} s, {trials.count} tries: {size}")
        except TimeoutError:
            say("The time budget is spent.")
        except KeyboardInterrupt:
            say(f"Stopped. The best so far is in {output}, and has not been run fresh.")
            raise
    while len(found) > 1 and not trials.confirms(form.job(found[-1])):
        say("That does not fail in a fresh process, so going back.")
        del found[len(found) // 2 or 1 :]
        write_whole(output, form.text(found[-1]))
    sizes = form.size(form.start)[0], form.size(found[-1])[0]
    say(f"From {sizes[0]} {form.unit} to {sizes[1]}, in {time.monotonic() - began:.0f} s: {output}")


def _reducible(job: Job) -> Job:
    """Native code becomes a script, and a computation loses its `expected`."""
    variant, settings = job.variant, job.variant.settings
    if variant.once:
        assert settings.computation
        return _with_computation(job, settings.computation)
    if job.code.kind == "script" and not settings.raises:
        return job
    code = replace(job.code, kind="script", text=standalone(job, with_files=False))
    settings = settings.model_copy(update={"params": {}, "expected": None, "raises": None})
    scripted = replace(variant, settings=settings, code={job.environment.framework: code})
    return replace(job, variant=scripted)


def _find_failure(jobs: Sequence[Job], trials: Trials, say: Say) -> tuple[Job, Failure]:
    """The first environment that fails is the target, and those that pass are controls."""
    first = []
    for job in jobs:
        first.append((job, row := execute(job, "reduce")))
        cause = row["signature"] or row["message"]
        say(f"{job.environment.name}: {row['outcome']}" + (f" ({cause})" if cause else ""))
        if row["outcome"] == Outcome.BROKEN:
            raise HarnessError(f"the case cannot be run on {job.environment.name}")
    passing = [(job, row) for job, row in first if row["outcome"] == Outcome.PASS]
    for job, row in [pair for pair in first if pair[1]["outcome"] in FAILURES][:1] or passing:
        trials.controls = [other.environment for other, _ in passing if other is not job]
        rows = trials.calibrate(job, row)
        if trials.failure:
            if trials.tries > 1:
                failed = sum(row["outcome"] in FAILURES for row in rows)
                say(f"It fails in {failed} of {len(rows)} tries, so each edit gets {trials.tries}.")
            for control in trials.controls:
                say(f"The result must still pass on {control.name}.")
            return job, trials.failure
    raise UsageError(
        "the case does not fail here, so there is nothing to reduce; name an environment in which "
        "it does with --env"
    )


def _script(job: Job, failure: Failure, trials: Trials, say: Say) -> _Form:
    def with_text(text: str) -> Job:
        code = {job.environment.framework: replace(job.code, text=text)}
        return replace(job, variant=replace(job.variant, code=code))

    cautious = failure.outcome == Outcome.WRONG and not trials.controls
    if cautious:
        say(
            "Only the script's own assertion says what is right, so all that it depends on stays. "
            "To go further, add an --env in which it passes."
        )
    settings = job.variant.settings
    if settings.env or settings.limits.free_mappings or job.code.companions:
        say("The result will need the case's variables, limits and other files, as this does.")
    passes = scripts.Scripts(job.code.path.suffix.lower(), failure.assertion, cautious).passes()
    return _Form(job.code.text, passes, scripts.size, "lines", with_text, str)


def _with_computation(job: Job, computation: Computation) -> Job:
    settings = job.variant.settings.model_copy(
        update={"computation": computation, "expected": None}
    )
    once = WrittenOnce(computation, settings.tolerance, None)
    return replace(job, variant=replace(job.variant, settings=settings, once=once))


def _computation(job: Job, failure: Failure) -> _Form:
    def text(computation: Computation) -> str:
        settings = _with_computation(job, computation).variant.settings
        heading = {"title": job.case.title, "source": job.case.source}
        return case_text(heading | settings.model_dump(exclude_defaults=True))

    by_value = failure.outcome in (Outcome.WRONG, Outcome.NONFINITE)
    return _Form(
        job.variant.settings.computation,
        computations.passes(by_value=by_value),
        computations.size,
        "operations",
        lambda computation: _with_computation(job, computation),
        text,
    )
