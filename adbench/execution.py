"""Take one job from its request to its row."""

import json
import tempfile
import threading
import uuid
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from adbench import __version__, machine
from adbench.cases.values import flatten
from adbench.examination import examine
from adbench.job import Job
from adbench.observation import Observation
from adbench.outcome import SURPRISES, Finding, Outcome
from adbench.parents import Parent, Parents
from adbench.privacy import Scrubber
from adbench.row import FORMAT_VERSION, MAX_MESSAGE_LENGTH, MAX_VALUES, Row
from adbench.runners import runners
from adbench.supervisor import CHANNEL_FILE, Cancelled, start_fresh, watch
from adbench.verdict import judge


def execute(
    job: Job, run_id: str, cancel: threading.Event | None = None, parents: Parents | None = None
) -> Row:
    """With `parents`, the job starts warm where it can, and is rerun fresh if that leaves doubt."""
    row, in_doubt = first_try(job, run_id, cancel, parents)
    if not in_doubt:
        return row
    return _attempt(job, run_id, cancel, None) | {"warm_outcome": row["outcome"]}


def first_try(
    job: Job, run_id: str, cancel: threading.Event | None, parents: Parents | None
) -> tuple[Row, bool]:
    """The row, and whether only a fresh process could vouch for it."""
    with parents.lend(job, cancel) if parents else nullcontext() as parent:
        row = _attempt(job, run_id, cancel, parent)
    if parent is None:
        return row, False
    if row["verdict"] in SURPRISES or row["outcome"] == Outcome.BROKEN:
        return row, True
    # A fork holds other pages than a fresh process does, and is spared the time of its imports.
    near_memory = row["peak_rss_bytes"] + parent.rss_bytes > job.bounds.memory_bytes
    near_time = row["wall_s"] + 2 * parent.spared_s > job.bounds.run_s
    return row, near_memory or (near_time and row["outcome"] != Outcome.TIMEOUT)


def _attempt(job: Job, run_id: str, cancel: threading.Event | None, parent: Parent | None) -> Row:
    started_at = datetime.now(UTC)
    seen: Observation | None = None
    extra: dict[str, Any] = {}
    reference: list[float] | None = None
    if need := job.unmet_need():
        finding = Finding(Outcome.SKIPPED, need)
    else:
        try:
            seen = _observe(job, cancel, parent)
            finding, extra = examine(job, seen)
            if finding.outcome not in (Outcome.SKIPPED, Outcome.BROKEN):
                reference = _reference(job)
        except Cancelled:
            raise
        except Exception as error:
            # One job's trouble, even a bug of ours, must not end the sweep or blame a framework.
            cause = Scrubber({})(f"{type(error).__name__}: {error}")
            finding = Finding(Outcome.BROKEN, f"adbench could not run or judge this job: {cause}")
    return {
        "format_version": FORMAT_VERSION,
        "adbench_version": __version__,
        "row_id": uuid.uuid4().hex,
        "run_id": run_id,
        "started_at": started_at,
        "start": "warm" if parent else "fresh",
        "warm_outcome": None,
        **_job_columns(job),
        **_finding_columns(job, finding, extra),
        "reference": reference and reference[:MAX_VALUES],
        **_observation_columns(seen),
    }


def _observe(job: Job, cancel: threading.Event | None, parent: Parent | None) -> Observation:
    environment = job.environment
    runner = runners()[environment.framework]
    with tempfile.TemporaryDirectory(prefix="adbench-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        request = folder / "request"
        request.write_text(runner.encode(job.request(str(folder / CHANNEL_FILE))), encoding="utf-8")
        fresh = partial(start_fresh, [*environment.command, str(request)], job.variables)
        seen = watch(parent.fork if parent else fresh, folder, job.bounds, cancel)
    path = job.code.path.resolve()
    scrub = Scrubber(
        {
            str(path.parent): "<case>",
            **environment.roots,
            str(path): f"<case>/{path.name}",
            str(folder): "<job>",
        }
    )
    seen.log, seen.fault = scrub(seen.log), scrub(seen.fault)
    if seen.exception:
        seen.exception["message"] = scrub(seen.exception["message"])
        for frame in seen.exception["frames"]:
            frame["file"] = scrub(frame["file"])
    return seen


def _job_columns(job: Job) -> Row:
    environment = job.environment
    return {
        "case_id": job.case.id,
        "variant": job.variant.name,
        "case_hash": job.case_hash,
        "attempt": job.attempt,
        "env_id": environment.id,
        "env_spec": Scrubber({})(environment.label),
        "bridge": environment.bridge,
        "framework": environment.framework,
        "framework_version": environment.packages.get(environment.framework),
        "packages": dict(environment.packages),
        "cpu_model": machine.cpu_model(),
        "os": machine.operating_system(),
        "device": environment.gpu or None if job.variant.settings.needs.gpu else "cpu",
    }


def _finding_columns(job: Job, finding: Finding, extra: dict[str, Any]) -> Row:
    environment = job.environment
    limits = {"timeout_s": job.bounds.run_s, "memory_bytes": job.bounds.memory_bytes}
    local = {"local_builds": environment.local_builds} if environment.local_builds else {}
    verdict = judge(finding.outcome, finding.signature, job.variant.known, environment.packages)
    return {
        "outcome": finding.outcome.value,
        "verdict": verdict.value,
        "signature": finding.signature,
        "signature_weak": finding.weak,
        "message": finding.message[:MAX_MESSAGE_LENGTH],
        "extra": json.dumps({"limits": limits, **local, **extra}),
    }


def _reference(job: Job) -> list[float] | None:
    if once := job.variant.once:
        return None if isinstance(once.right, str) else once.right.values
    expected = job.variant.settings.expected
    return None if expected is None else flatten(expected)


def _observation_columns(seen: Observation | None) -> Row:
    if seen is None:
        return {"log": "", "points": []}
    return {
        "signal": seen.signal,
        "exit_code": None if seen.signal else seen.status,
        "phase": seen.phase,
        "log": seen.log,
        "value": seen.values[-1]["data"][:MAX_VALUES] if seen.values else None,
        "wall_s": seen.wall_s,
        "cpu_s": seen.cpu_s,
        "peak_rss_bytes": seen.peak_rss_bytes,
        "points": seen.points,
    }
