"""What the cases' known failures say of a release on which they have no rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from adbench.cases.case import Case
from adbench.cases.schema import INTENDED
from adbench.catalogue.presumed import Presumed, presumed
from adbench.frameworks.registry import frameworks
from adbench.frameworks.targets import framework_pinned, read_specs
from adbench.outcome import Outcome
from adbench.report import scores, selection
from adbench.report.model import Column, Report
from adbench.results.reader import published
from adbench.versions import release_of, version_order


@dataclass(frozen=True)
class Versions:
    framework: str
    packages: Mapping[str, str]

    @property
    def release(self) -> str:
        package = frameworks()[self.framework].package if self.framework in frameworks() else ""
        return release_of(self.packages.get(package, ""))

    @property
    def name(self) -> str:
        return f"{self.framework} {self.release}".strip()

    def is_no_newer_than(self, other: "Versions") -> bool:
        is_comparable = bool(self.release) and self.framework == other.framework
        return is_comparable and version_order(self.release) <= version_order(other.release)

    def failures_of(self, case: Case) -> Iterator[Presumed]:
        return presumed(case, self.framework, self.packages)

    @classmethod
    def of(cls, column: Column) -> "Versions":
        return cls(column.framework, column.packages)


def environments_named(specs: Sequence[str], report: Report) -> tuple[list[Column], list[Versions]]:
    """Those with rows, and the packages of all. Of one without rows, only its pins are known."""
    columns: list[Column] = []
    versions: list[Versions] = []
    for text in specs:
        if found := selection.columns_named(text, report):
            columns += found
            versions += map(Versions.of, found)
        elif pinned := [spec.pins for spec in read_specs([text]) if spec.pins]:
            versions += [
                Versions(framework_pinned(pins).name, {pin.name: pin.version for pin in pins})
                for pins in pinned
            ]
        else:
            selection.columns_or_refusal(text, report)
    return columns, versions


def failures_without_rows(report: Report, spec: str) -> dict[str, list[Presumed]]:
    """For each release that a SPEC names, the cases that fail there but have no row.

    The gravest come first. A range with no end says nothing of a release that is newer than the
    published dataset, so such a release gets none.
    """
    swept = [Versions(row["framework"], row["packages"]) for row in selection.samples(published())]
    dated = [
        installed
        for installed in environments_named([spec], report)[1]
        if any(installed.is_no_newer_than(other) for other in swept)
    ]
    releases = {column: Versions.of(column).name for column in report.columns}
    ran = {(cell.key[0], releases[cell.column]) for cell in report.cells}
    failures = [
        (installed.name, failure)
        for installed in dated
        for case in report.library
        for failure in installed.failures_of(case)
        if failure.known.certain and failure.label != INTENDED
        if (case.id, installed.name) not in ran
    ]
    found: dict[str, dict[str, Presumed]] = {}
    for release, failure in sorted(failures, key=lambda pair: _gravity(pair[1])):
        found.setdefault(release, {}).setdefault(failure.case.id, failure)
    return {release: list(by_case.values()) for release, by_case in found.items()}


def _gravity(failure: Presumed) -> tuple[int, int]:
    return scores.gravity_of(failure.label, Outcome(failure.known.outcome))
