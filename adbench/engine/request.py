"""What a worker is asked to do for a job. docs/architecture.md describes the protocol."""

import math
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

from adbench.cases.expected import is_tree
from adbench.cases.schema import Settings
from adbench.engine.job import Job

_LEAK_SAMPLES = 16


def request_for(job: Job, channel: str) -> dict[str, Any]:
    settings, once = job.variant.settings, job.variant.once
    is_script, text = job.code.kind == "script", job.source.text
    check = settings.check and {"check": settings.check.model_dump() | {"params": settings.params}}
    return (check or {}) | {
        "channel": channel,
        "kind": "script" if is_script else "native",
        "is_generated": once is not None,
        "path": str(job.code.path.resolve()),
        # The text that was hashed is the text that runs, even if the file is edited meanwhile.
        "code": text,
        "tests": job.uncalled_tests,
        "wants_plain": once is not None and once.checks_plain,
        "wants_value": bool(once) or settings.expected is not None,
        "wants_tree": is_tree(settings.expected),
        "gauge": "cost" if settings.ladder else "footprint" if settings.repetition else "none",
        "steps": _steps(settings),
        "lent": host_files(["cloudpickle"] if job.case.is_watched_step else []),
    }


def host_files(packages: Iterable[str]) -> dict[str, str]:
    """For lending pure-Python packages to a job, since a built environment has only its own."""
    found = (find_spec(name) for name in packages)
    return {spec.name: spec.origin for spec in found if spec and spec.origin}


def _steps(settings: Settings) -> list[dict[str, Any]]:
    """Each step calls `run` some `times` and then takes a point. The first may warm up."""
    params, ladder, repetition = settings.params, settings.ladder, settings.repetition
    steps: list[dict[str, Any]] = [{"at": 1, "times": 1, "params": params}]
    if ladder:
        steps = [
            {"at": size, "times": 1, "params": {**params, ladder.parameter: size}}
            # The smallest size again at the end shows whether the machine has slowed down.
            for size in [*ladder.sizes, ladder.sizes[1]]
        ]
    elif repetition:
        stride = math.ceil(repetition.count / _LEAK_SAMPLES)
        end = repetition.warmup + repetition.count
        stops = [*range(repetition.warmup, end, stride), end]
        steps = [
            {"at": stop, "times": stop - start, "params": params}
            for start, stop in zip([0, *stops], stops, strict=False)
        ]
    if settings.limits.free_mappings:
        steps[min(1, len(steps) - 1)]["free_mappings"] = settings.limits.free_mappings
    return steps
