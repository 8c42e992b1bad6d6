"""What an outcome means, given the failures that a case knows of."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from adbench.cases.schema import Known
from adbench.outcome import UNDECIDED, Outcome, Verdict
from adbench.versions import in_range

# The key in a row's `extra` for what earlier releases called the failure, if that was different.
FORMER_SIGNATURE = "former_signature"


def former_signatures(row: Mapping[str, Any]) -> list[str]:
    """To pass as `aliases` when a stored row is judged again."""
    extra = row.get("extra") or ""
    try:
        return [str(json.loads(extra)[FORMER_SIGNATURE])] if FORMER_SIGNATURE in extra else []
    except (ValueError, KeyError, TypeError):
        return []


def known_here(known: Iterable[Known], framework: str, packages: Mapping[str, str]) -> list[Known]:
    """The known failures that apply to an environment."""
    return [
        failure
        for failure in known
        if failure.is_about(framework, packages)
        and all(in_range(packages.get(name), versions) for name, versions in failure.when.items())
    ]


def explanation(
    outcome: str, signature: str | None, known: Iterable[Known], aliases: Sequence[str] = ()
) -> Known | None:
    """The first of these known failures that has this outcome, and this signature or an alias."""
    names = [signature or "", *aliases]
    alike = (
        failure
        for failure in known
        if failure.outcome == outcome and any(re.search(failure.signature, n) for n in names)
    )
    return next(alike, None)


def judge(
    outcome: str, signature: str | None, known: Sequence[Known], aliases: Sequence[str] = ()
) -> Verdict:
    """`known` comes from `known_here`."""
    if outcome in UNDECIDED:
        return Verdict.UNCHECKED
    if outcome == Outcome.PASS:
        return Verdict.FIXED if any(failure.certain for failure in known) else Verdict.OK
    if explanation(outcome, signature, known, aliases):
        return Verdict.REPRODUCED
    return Verdict.CHANGED if known else Verdict.UNEXPECTED
