"""Cut the failing expression out of a check or a watched step, with as little data as will do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from adbench.cases.data_files import copy_data
from adbench.cases.schema import Check
from adbench.engine.execution import execute
from adbench.engine.job import Job
from adbench.engine.launching import run_worker
from adbench.environments.environment import Environment
from adbench.errors import UsageError
from adbench.outcome import Outcome
from adbench.process.supervisor import job_folder
from adbench.results.row import Row


def excerpted(
    job: Job,
    row: Row,
    controls: Sequence[Environment],
    limit_s: float | None,
    say: Callable[[str], None],
) -> tuple[Job, Row]:
    """The excerpt's job and its row, or else the check as it is. It must pass in the `controls`."""
    if job.framework.language.name == "python":
        say("Cutting out the line that fails, and shrinking its data.")
        bounds = replace(job.bounds, run_s=min(job.bounds.run_s, limit_s or job.bounds.run_s))
        with job_folder() as folder:
            copy_data(job.case, job.code, folder / "work")
            seen = run_worker(job, folder, None, bounds, None, errand="excerpts")
        # Less data may fail in a control too.
        for report in seen.reports[-1:] + seen.reports[:-1][:1]:
            small = _as_check(job, report["text"])
            others = (execute(replace(small, environment=x), "") for x in controls)
            is_same = (again := execute(small, ""))["outcome"] == row["outcome"]
            if is_same and all(other["outcome"] == Outcome.PASS for other in others):
                return small, again
    if job.case.is_watched_step:
        is_nan = row["outcome"] == Outcome.NONFINITE
        raise UsageError(
            "no line of the step fails by itself, as when the NaN was in the data or the weights"
            if is_nan
            else f"the step gives {row['outcome']} here, and only its NaN can be reduced"
        )
    say("No line fails by itself, so the data stays as it is.")
    return job, row


def is_one_line(job: Job) -> bool:
    """Whether an excerpt is only its data and one expression, which is best left whole."""
    text, check = job.code.text, job.variant.settings.check
    defined = [x.defines for x in job.framework.language.outline(text) if x.defines]
    return bool(check and len(defined) == 2 and re.search(r"def loss\(.*\n    return .*\n\n", text))


def _as_check(job: Job, text: str) -> Job:
    own = job.variant.settings.check
    code = replace(job.code, kind="check", text=text, file_digests={}, listed=())
    return job.with_code(code, check=Check(order=own.order if own else 1), params={})
