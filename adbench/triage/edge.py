"""Find two neighbouring releases between which a case changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from adbench.errors import HarnessError
from adbench.outcome import Outcome


@dataclass(frozen=True)
class Trial:
    version: str
    outcome: str
    signature: str | None

    def __str__(self) -> str:
        return self.outcome + (f" ({self.signature})" if self.signature else "")


@dataclass(frozen=True)
class Edge:
    # The ends of the search, and the two releases between which the case changes.
    first: Trial
    before: Trial
    after: Trial
    last: Trial
    stepped_over: list[str]


def find_edge(versions: Sequence[str], attempt: Callable[[str], Trial | None]) -> Edge:
    """`attempt` gives None for a release that cannot tell, which is then stepped over."""
    left = list(versions)

    def from_end(end: int) -> Trial:
        while left:
            if trial := attempt(left.pop(end)):
                return trial
        raise HarnessError("fewer than two of these environments give a result")

    before = first = from_end(0)
    after = last = from_end(-1)
    # The coarsest thing in which the ends differ, so that a reworded error is not taken for a fix.
    aspects: list[Callable[[Trial], object]] = [
        lambda trial: trial.outcome == Outcome.PASS,
        lambda trial: trial.outcome,
        lambda trial: trial.signature,
    ]
    aspect = next((aspect for aspect in aspects if aspect(first) != aspect(last)), None)
    if aspect is None:
        raise HarnessError(
            f"no edge: {first.version} and {last.version} both give {first}; widen the range"
        )
    while left:
        middle = len(left) // 2
        trial = attempt(left.pop(middle))
        if trial and aspect(trial) == aspect(first):
            before, left = trial, left[middle:]
        elif trial:
            after, left = trial, left[:middle]
    between = versions[versions.index(before.version) + 1 : versions.index(after.version)]
    return Edge(first, before, after, last, list(between))
