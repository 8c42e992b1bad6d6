"""What an outcome means, given the failures that a case knows of."""

import re
from collections.abc import Iterable, Mapping

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from adbench.cases.schema import Known
from adbench.outcome import UNDECIDED, Outcome, Verdict


def in_range(version: str | None, versions: str) -> bool:
    if version is None:
        return False
    try:
        # A nightly of 0.5.0 must fall on one side of "<0.5.0" and ">=0.5.0". Under PEP 440 it
        # falls on neither, so it is counted as the release that it leads to.
        parsed = Version(version)
        named = any(clause.prereleases for clause in SpecifierSet(versions))
        if parsed.is_prerelease and not named:
            parsed = Version(parsed.base_version)
    except InvalidVersion:
        return not versions
    return SpecifierSet(versions).contains(parsed, prereleases=True)


def _applying(known: Iterable[Known], packages: Mapping[str, str]) -> list[Known]:
    return [
        failure
        for failure in known
        if all(in_range(packages.get(name), versions) for name, versions in failure.when.items())
    ]


def explanation(
    outcome: str, signature: str | None, known: Iterable[Known], packages: Mapping[str, str]
) -> Known | None:
    """The first known failure that this one reproduces."""
    alike = (f for f in known if f.outcome == outcome and re.search(f.signature, signature or ""))
    return next(iter(_applying(alike, packages)), None)


def judge(
    outcome: str, signature: str | None, known: Iterable[Known], packages: Mapping[str, str]
) -> Verdict:
    if outcome in UNDECIDED:
        return Verdict.UNCHECKED
    applying = _applying(known, packages)
    if outcome == Outcome.PASS:
        return Verdict.FIXED if any(failure.certain for failure in applying) else Verdict.OK
    if explanation(outcome, signature, applying, packages):
        return Verdict.REPRODUCED
    return Verdict.CHANGED if applying else Verdict.UNEXPECTED
