"""For each operation and framework, on which releases the cases about it fail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from adbench.cases.case import DEFAULT_VARIANT, Case
from adbench.catalogue.operations import COMMONPLACE, TRANSFORMS, canonical, operations_of_variant
from adbench.catalogue.related import subject
from adbench.language.vocabulary import FUNCTIONS
from adbench.outcome import FAILURES, UNDECIDED
from adbench.report.model import Cell, Column
from adbench.report.scores import Score, gravity

_FUNCTIONS = set(map(canonical, FUNCTIONS))


@dataclass(frozen=True)
class Stretch:
    """Neighbouring releases, the oldest first, on all of which a case fails, or on none."""

    fails: bool
    versions: list[str]


@dataclass(frozen=True)
class History:
    """One operation on one framework."""

    # For each release on which a case about it was checked: the gravest failure, or else a pass.
    releases: dict[str, Cell]
    # Each case's result on the newest release that checked it.
    latest: list[Cell]

    @property
    def stretches(self) -> list[Stretch]:
        runs = groupby(self.releases, lambda version: self.releases[version].outcome in FAILURES)
        return [Stretch(fails, list(versions)) for fails, versions in runs]


def operations_about(case: Case) -> set[str]:
    """A computation is about its functions. Other code calls many that are beside the point."""
    found: set[str] = set()
    words = f"_{case.id.replace('-', '_')}_"
    for variant in case.variants.values():
        if variant.known or variant.name == DEFAULT_VARIANT:
            named = {name for name in operations_of_variant(variant) if f"_{name}_" in words}
            about = subject(case, variant, only_named=not variant.settings.computation)
            found |= (named - TRANSFORMS - (COMMONPLACE - _FUNCTIONS)) | about
    return found


def grid(
    scored: Mapping[Column, Score], about: Mapping[str, set[str]]
) -> dict[str, dict[str, History]]:
    """`about` has each case's operations. The result is by operation, and then by framework."""
    found = {}
    for name in sorted(set().union(*about.values())):
        ids = [case_id for case_id, names in about.items() if name in names]
        cells = [s.cases[i] for s in scored.values() for i in ids if i in s.cases]
        checked = [cell for cell in cells if cell.outcome not in UNDECIDED]
        by_framework = groupby(checked, lambda cell: cell.column.framework)
        if histories := {framework: _history(list(own)) for framework, own in by_framework}:
            found[name] = histories
    return found


def _history(cells: Sequence[Cell]) -> History:
    """A failure stands until a later release is seen to pass that very case."""
    releases: dict[str, Cell] = {}
    latest: dict[str, Cell] = {}
    for version, own in groupby(cells, lambda cell: cell.column.framework_version or "absent"):
        # Of the environments of one release, the worst speaks.
        latest |= {cell.key[0]: cell for cell in sorted(own, key=_badness, reverse=True)}
        releases[version] = min(latest.values(), key=_badness)
    return History(releases, sorted(latest.values(), key=_badness))


def _badness(cell: Cell) -> tuple[int, ...]:
    return (0, *gravity(cell)) if cell.outcome in FAILURES else (1,)
