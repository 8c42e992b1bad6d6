"""Which of a sweep's attempts have a row already."""

from collections.abc import Iterable, Mapping
from typing import Any

from adbench.engine.job import Job
from adbench.outcome import FAILURES, Outcome
from adbench.results.reader import Positions, Results

_KEY_COLUMNS = ["case_id", "variant", "case_hash", "env_id", "bridge", "attempt"]

Key = tuple[Any, ...]
# The attempts that have a row, each with whether it was only ever skipped.
Done = Mapping[Key, bool]


def key_of(job: Job) -> Key:
    where = job.environment
    return job.case.id, job.variant.name, job.case_hash, where.id, where.bridge, job.attempt


def recorded(results: Results) -> Done:
    """A `broken` row does not count, so its job runs again."""
    found: dict[Key, bool] = {}
    distinct = results.index.group_by([*_KEY_COLUMNS, "outcome"]).aggregate([])
    for row in distinct.to_pylist():
        if row["outcome"] != Outcome.BROKEN:
            key = tuple(row[name] for name in _KEY_COLUMNS)
            found[key] = found.get(key, True) and row["outcome"] == Outcome.SKIPPED
    return found


def failed(results: Results) -> set[Key]:
    """The jobs with an attempt that failed, each by the key of its first attempt."""
    failures = results.index.select(_KEY_COLUMNS[:-1]).take(results.where("outcome", FAILURES))
    return {(*row.values(), 1) for row in failures.to_pylist()}


def rows_of(results: Results, jobs: Iterable[Job]) -> Positions:
    keys = {key_of(job) for job in jobs}
    near = results.where("case_hash", list({key[2] for key in keys}))
    rows = results.index.select(_KEY_COLUMNS).take(near).to_pylist()
    return near[[tuple(row.values()) in keys for row in rows]] if rows else near


def is_done(job: Job, done: Done) -> bool:
    """A variant that was skipped for want of `--opt-in` or a GPU is not done once it has them."""
    if (skipped := done.get(key_of(job))) is None:
        return False
    settings = job.variant.settings
    return not (skipped and (settings.opt_in or settings.needs.gpu) and job.unmet_need() is None)
