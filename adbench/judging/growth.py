"""Judge measured points: a leak over repetitions, or cost over a ladder of sizes."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from adbench.cases.schema import Ladder, Repetition
from adbench.outcome import Finding, Outcome
from adbench.process.observation import Event

# Below this, a cost is mostly the noise of the clock and the collector.
_MEASURABLE_CPU_S = 0.1
# On a busy machine, the heaps of a compiler's threads grow by up to 11 MB with nothing kept.
_HEAP_DRIFT_BYTES = 12e6


@dataclass(frozen=True)
class Leak:
    bytes_per_repetition: float
    mappings_per_repetition: float
    # The repetition at which the process would die, and what it would run out of.
    dies_at: int | None = None
    dies_of: str | None = None


def steady_growth(points: Sequence[Event], gauge: str) -> float:
    """Growth per repetition that lasts through both halves of the run.

    A heap that grows once, or a cache that fills and stops, shows in one half only. A leak
    may come in steps, so each half is measured between the medians of its own two halves.
    """

    def slope(part: Sequence[Event]) -> float:
        early, late = part[: len(part) // 2], part[len(part) // 2 :]
        rise, run = (
            statistics.median(p[key] for p in late) - statistics.median(p[key] for p in early)
            for key in (gauge, "at")
        )
        return float(rise / run)

    middle = len(points) // 2
    return min(slope(points[: middle + 1]), slope(points[middle:]))


def _could_be_drift(points: Sequence[Event], growth: float, allowed: int) -> bool:
    """An allocator drifts in a few steps. A leak as small shows between most pairs of points."""
    if growth * (points[-1]["at"] - points[0]["at"]) >= _HEAP_DRIFT_BYTES:
        return False
    rising = [
        b["rss_bytes"] - a["rss_bytes"] > allowed * (b["at"] - a["at"]) for a, b in pairwise(points)
    ]
    return sum(rising) < len(rising) * 3 / 4


def measure_leak(
    points: Sequence[Event], allowed: Repetition, mapping_limit: int, memory_bytes: int
) -> Leak:
    memory, mappings = steady_growth(points, "rss_bytes"), steady_growth(points, "mappings")
    last, deaths = points[-1], []
    if mappings > allowed.max_mappings:
        deaths.append(((mapping_limit - last["mappings"]) / mappings, "mappings"))
    if memory > allowed.max_memory and not _could_be_drift(points, memory, allowed.max_memory):
        deaths.append(((memory_bytes - last["rss_bytes"]) / memory, "memory"))
    if not deaths:
        return Leak(memory, mappings)
    left, resource = min(deaths)
    return Leak(memory, mappings, last["at"] + math.ceil(left), resource)


def judge_leak(leak: Leak, allowed: Repetition) -> Finding:
    rates = (
        f"keeps {leak.mappings_per_repetition:.1f} mappings and "
        f"{leak.bytes_per_repetition / 1e6:.2f} MB a repetition"
    )
    if leak.dies_at is None:
        if leak.bytes_per_repetition > allowed.max_memory:
            advice = "too little to tell from the allocator's drift, so raise repetition.count"
            return Finding(Outcome.INCONCLUSIVE, f"{advice}; {rates}")
        return Finding(Outcome.PASS, rates)
    # Not `dies_of`: which runs out first depends on the machine.
    resource = "mappings" if leak.mappings_per_repetition > allowed.max_mappings else "memory"
    forecast = f"would run out of {leak.dies_of} near repetition {leak.dies_at:,}"
    return Finding(Outcome.LEAK, f"{rates}; {forecast}", f"leak: {resource}")


def cost_exponent(points: Sequence[Event]) -> float:
    """The k in cost ~ size^k: the median over all pairs, so that one bad point does not set it."""
    logs = [(math.log(p["at"]), math.log(max(p["cpu_s"], 1e-6))) for p in points]
    return statistics.median((y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in combinations(logs, 2))


def judge_ladder(points: Sequence[Event], ladder: Ladder, slowdown: float) -> Finding:
    """`slowdown` is how many times slower the smallest size was at the end than at the start."""
    exponent = cost_exponent(points)
    costs = ", ".join(f"{point['cpu_s']:.2g} s at {point['at']}" for point in points)
    message = (
        f"CPU time grows as {ladder.parameter}^{exponent:.2f} "
        f"(allowed: {ladder.max_exponent:g}): {costs}"
    )
    if exponent <= ladder.max_exponent:
        return Finding(Outcome.PASS, message)
    if points[-1]["cpu_s"] < _MEASURABLE_CPU_S:
        return Finding(Outcome.INCONCLUSIVE, f"too quick to judge, so use larger sizes; {message}")
    if (
        exponent - math.log(max(slowdown, 1), points[-1]["at"] / points[0]["at"])
        <= ladder.max_exponent
    ):
        return Finding(Outcome.INCONCLUSIVE, f"the machine slowed {slowdown:.1f} times; {message}")
    return Finding(Outcome.SUPERLINEAR, message, f"superlinear: {ladder.parameter}")
