"""Decide a job's outcome from what was seen of it."""

import re
import threading
from dataclasses import asdict
from typing import Any

from adbench.cases.case import Variant
from adbench.cases.schema import Diagnostic
from adbench.frameworks.interface import Framework
from adbench.judging import growth, signature
from adbench.judging.computations import ComputationJudge
from adbench.judging.frames import Frame
from adbench.outcome import Finding, Outcome
from adbench.process import machine
from adbench.process.observation import Event, Observation
from adbench.process.supervisor import Bounds
from adbench.reference.comparison import compare

SKIP_STATUS = 77

_JULIA_TEST_FAILURES = {"FallbackTestSetException", "TestSetException"}
_ASSERTION_HELPERS = re.compile(r"test_util\.py$|/(chex|_pytest)/")


def examine(
    variant: Variant,
    framework: Framework,
    bounds: Bounds,
    seen: Observation,
    cancel: threading.Event | None = None,
) -> tuple[Finding, dict[str, Any]]:
    """The finding, and the figures behind it that belong in the row's `extra`."""
    settings = variant.settings
    once = ComputationJudge(variant.once, framework, bounds, cancel) if variant.once else None
    if once and (finding := once.plain_fault(seen)):
        return finding, {}
    if finding := _how_it_ended(variant, framework, bounds, seen, once):
        return finding, {}
    if settings.raises:
        message = f"finished without the required {settings.raises.type}"
        return Finding(Outcome.WRONG, message, f"no {settings.raises.type} raised"), {}
    extra: dict[str, Any] = {}
    for value in seen.values:
        if once:
            finding, extra = once.value(value)
        else:
            finding = compare(value, settings.expected, settings.tolerance)
        if finding.outcome != Outcome.PASS:
            # The row keeps the last value, which must be the one that was judged.
            seen.values = [value]
            return finding, extra
    if settings.ladder:
        _warm_up, *seen.points, again = seen.points
        slowdown = again["cpu_s"] / max(seen.points[0]["cpu_s"], 1e-6)
        extra = {"exponent": growth.cost_exponent(seen.points), "slowdown": slowdown}
        return growth.judge_ladder(seen.points, settings.ladder, slowdown), extra
    if settings.repetition:
        limit = machine.mapping_limit() or 0
        leak = growth.measure_leak(seen.points, settings.repetition, limit, machine.memory_bytes())
        return growth.judge_leak(leak, settings.repetition), {"leak": asdict(leak)}
    return Finding(Outcome.PASS), extra


def _how_it_ended(
    variant: Variant,
    framework: Framework,
    bounds: Bounds,
    seen: Observation,
    once: ComputationJudge | None,
) -> Finding | None:
    """None if the case ran to its end, so that its results are there to judge."""
    settings = variant.settings
    over_memory = seen.peak_rss_bytes > bounds.memory_bytes
    last_line = seen.log.strip().rpartition("\n")[2][:500]
    if seen.fault:
        return Finding(Outcome.BROKEN, seen.fault)
    if seen.phase == "start":
        why = "start-up alone needs more memory than the limit" if over_memory else last_line
        why = f"it took over {bounds.start_s:g} s" if seen.timed_out else why
        return Finding(Outcome.BROKEN, f"the worker did not start: {why or seen.signal}")
    progress = f", after reaching {seen.points[-1]['at']}" if seen.points else ""
    if over_memory:
        message = f"used more than its limit of {bounds.memory_bytes / 1e6:,.0f} MB{progress}"
        return Finding(Outcome.OUT_OF_MEMORY, message, f"out of memory in {seen.phase}", weak=True)
    if seen.status is None and seen.phase == "plain":
        return Finding(Outcome.INCONCLUSIVE, f"the plain value alone took over {bounds.run_s:g} s")
    if seen.status is None:
        message = f"stopped at its limit of {bounds.run_s:g} s{progress}"
        return Finding(Outcome.TIMEOUT, message, f"timeout in {seen.phase}", weak=True)
    if seen.signal:
        words = signature.failed_check(seen.log, framework)
        message = f"died of {seen.signal} in phase {seen.phase}{progress}"
        message += f": {words}" if words else ""
        return Finding(
            Outcome.CRASH, message, *signature.death_signature(seen.signal, seen.log, framework)
        )
    if seen.exception:
        required = bool(settings.raises)
        if once and (finding := once.exception(seen.exception, seen.phase, required=required)):
            return finding
        return _raised(seen.exception, settings.raises, framework)
    if seen.status == SKIP_STATUS:
        return Finding(Outcome.SKIPPED, last_line or f"exited with status {SKIP_STATUS}")
    if seen.status:
        cause = f"exit status {seen.status}"
        message = f"{cause}: {last_line}" if last_line else cause
        return Finding(
            Outcome.ERROR, message, *signature.death_signature(cause, seen.log, framework)
        )
    owes_results = (
        variant.once or settings.expected is not None or settings.repetition or settings.ladder
    )
    if seen.phase in ("load", "plain") or (seen.phase == "run" and owes_results):
        return Finding(Outcome.BROKEN, "exited with status 0 before the case had run to its end")
    return None


def _raised(exception: Event, required: Diagnostic | None, framework: Framework) -> Finding:
    types, text = exception["types"], exception["message"]
    message = f"{types[0]}: {text.strip()}" if text.strip() else types[0]
    if required and required.type.rpartition(".")[2] in types and re.search(required.message, text):
        return Finding(Outcome.PASS, f"raised the required {message}")
    if package := exception["missing_package"]:
        return Finding(
            Outcome.BROKEN,
            f"the environment has no package {package}; add it there, or list it in the case's "
            "needs.packages to skip where it is absent",
        )
    frames = [Frame(**frame) for frame in exception["frames"]]
    outcome = (
        Outcome.WRONG if _is_failed_assertion(types, text, frames, framework) else Outcome.ERROR
    )
    return Finding(
        outcome, message, signature.exception_signature(types[0], text, frames, framework)
    )


def _is_failed_assertion(
    types: list[str], text: str, frames: list[Frame], framework: Framework
) -> bool:
    """An assertion inside a framework is its internal error, and says nothing of any value."""
    if _JULIA_TEST_FAILURES.intersection(types):
        return " 0 failed" not in text
    authors = (
        f for f in frames if not f.in_runtime(framework) and not _ASSERTION_HELPERS.search(f.file)
    )
    return "AssertionError" in types and next((f.in_case for f in authors), True)
