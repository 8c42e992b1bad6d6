"""Every framework's value beside the reference, at the element where one is furthest off."""

from dataclasses import dataclass
from typing import Any

from adbench.cases.case import DEFAULT_VARIANT
from adbench.outcome import Outcome
from adbench.report.model import Cell, Report
from adbench.report.notes import extra

_OFF = (Outcome.WRONG, Outcome.NONFINITE)


@dataclass(frozen=True)
class SideBySide:
    name: str
    reference: str
    # Each framework's versions, gathered by what they gave.
    given: list[tuple[str, str]]


def side_by_side(report: Report) -> dict[tuple[str, str], SideBySide]:
    """For each written-once case, and for those of its other variants that are off."""
    groups: dict[tuple[str, str], list[Cell]] = {}
    for cell in report.cells:
        groups.setdefault(cell.key, []).append(cell)
    chosen = {}
    for key, cells in groups.items():
        judged = [cell for cell in cells if '"worst"' in (cell.row["extra"] or "")]
        off = [cell for cell in judged if cell.outcome in _OFF]
        if off or (judged and key[1] == DEFAULT_VARIANT):
            chosen[key] = (off or judged)[-1]
    positions = [cell.position for key in chosen for cell in groups[key]]
    rows = report.results.fetch(positions, ["value"])

    found = {}
    for key, worst in chosen.items():
        at = extra(worst)["worst"]
        versions: dict[tuple[str, str], list[str]] = {}
        for cell in groups[key]:
            if cell.row["case_hash"] == worst.row["case_hash"]:
                text = _value_at(cell, at["offset"], rows.get(cell.position, {}).get("value"))
                versions.setdefault((cell.column.framework, text), []).append(cell.column.heading)
        found[key] = SideBySide(
            worst.name + (f", element {at['index']}" if at["index"] else ""),
            "undecided"
            if at["reference"] == "nan"
            else f"{at['reference']} ± {float(at['tolerance']):.2g}",
            [(f"{framework} {', '.join(v)}", text) for (framework, text), v in versions.items()],
        )
    return found


def _value_at(cell: Cell, offset: int, values: list[float] | None) -> str:
    own: dict[str, Any] = extra(cell).get("worst", {})
    if own.get("offset") == offset:
        return f"{own['value']} ({cell.outcome})"
    return (
        f"{values[offset]!r} ({cell.outcome})"
        if values and offset < len(values)
        else f"({cell.outcome})"
    )
