"""The sentences that go with a matrix, in whatever format it is shown."""

from collections import Counter
from typing import Any

from adbench.frameworks.registry import frameworks, shown_versions
from adbench.outcome import Outcome, Verdict
from adbench.report.model import Cell, Column, Report
from adbench.results.row import extra_of


def environment_note(report: Report, column: Column) -> str:
    """An environment's related packages, and how it differs from others of the same release."""
    namesakes = [
        other
        for other in report.columns
        if (other.framework, other.framework_version)
        == (column.framework, column.framework_version)
    ]
    differing = [
        name
        for name, version in column.packages.items()
        if any(other.packages.get(name, version) != version for other in namesakes)
    ]
    names = dict.fromkeys([*shown_versions(column.framework, column.packages), *differing[:3]])
    facts = [f"{name} {column.packages[name]}" for name in names if name in column.packages]
    if column.bridge != "none":
        facts.append(f"{column.bridge} bridge")
    cell = next((cell for cell in report.cells if cell.column is column), None)
    framework = frameworks().get(column.framework)
    if cell and framework and framework.package in extra(cell).get("local_builds", {}):
        facts.append("built from source")
    if len(namesakes) > 1:
        facts.append(f"from {column.env_spec}")
    return ", ".join(facts)


def extra(cell: Cell) -> dict[str, Any]:
    return extra_of(cell.row)


def unchecked_reasons(report: Report) -> Counter[tuple[str, Outcome, str]]:
    """Count the environments for each unchecked job and reason, with `broken` ones first."""
    cells = [cell for cell in report.cells if cell.verdict is Verdict.UNCHECKED]
    cells.sort(key=lambda cell: cell.outcome is not Outcome.BROKEN)
    return Counter((cell.name, cell.outcome, cell.row["message"] or "") for cell in cells)


def warnings(report: Report) -> list[str]:
    outdated = sorted({cell.key[0] for cell in report.cells if cell.outdated})
    if not outdated:
        return report.results.faults
    names = ", ".join(outdated[:5]) + (", ..." if len(outdated) > 5 else "")
    return [*report.results.faults, f"Edited since they ran, so shown as judged then: {names}"]
