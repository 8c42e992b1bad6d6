"""The words for what happened, and for what it means."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    PASS = "pass"
    WRONG = "wrong"
    NONFINITE = "nonfinite"
    ERROR = "error"
    CRASH = "crash"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out_of_memory"
    LEAK = "leak"
    SUPERLINEAR = "superlinear"
    INCONCLUSIVE = "inconclusive"
    SKIPPED = "skipped"
    BROKEN = "broken"


class Verdict(StrEnum):
    """Listed with the most surprising first."""

    UNEXPECTED = "unexpected"
    CHANGED = "changed"
    FLAKY = "flaky"
    FIXED = "fixed"
    REPRODUCED = "reproduced"
    OK = "ok"
    UNCHECKED = "unchecked"


UNDECIDED = frozenset({Outcome.INCONCLUSIVE, Outcome.SKIPPED, Outcome.BROKEN})
FAILURES = tuple(o for o in Outcome if o not in UNDECIDED and o is not Outcome.PASS)
SURPRISES = frozenset({Verdict.UNEXPECTED, Verdict.CHANGED, Verdict.FLAKY, Verdict.FIXED})


@dataclass(frozen=True)
class Finding:
    """An outcome, with its explanation. Only a failure has a signature."""

    outcome: Outcome
    message: str = ""
    signature: str | None = None
    weak: bool = False
