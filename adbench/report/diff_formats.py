"""A difference, for a terminal, a pull request or a program."""

import json
from collections.abc import Iterator

from rich.console import Console

from adbench.report.diff import Change, Difference, Kind
from adbench.report.markdown import escape, within_comment
from adbench.report.model import Cell
from adbench.report.records import record
from adbench.terminal import paragraph

_HEADINGS = {
    Kind.REGRESSION: "Regressions",
    Kind.FIX: "Fixes",
    Kind.CHANGED: "Failing in another way",
    Kind.NOT_COMPARED: "Not compared",
    Kind.ONLY_OLD: "Only in OLD",
    Kind.ONLY_NEW: "Only in NEW",
}


def _opening(difference: Difference) -> Iterator[str]:
    yield from (f"{old.name} -> {new.name}" for old, new in difference.pairs)
    yield from (f"Warning: {warning}" for warning in difference.warnings)


def _tally(difference: Difference) -> str:
    counts = (
        f"{_HEADINGS[k]}: {n}."
        for k in Kind
        if (n := len(difference.of(k))) or k is Kind.REGRESSION
    )
    return f"{' '.join(counts)} Unchanged: {difference.unchanged}."


def _lines(change: Change, difference: Difference) -> list[str]:
    """One change as text: a heading, and then its details."""
    where = f" on {change.cell.column.name}" if len(difference.pairs) != 1 else ""
    cells = [cell for cell in (change.old, change.new) if cell]
    lines = [f"{change.cell.name}{where}: {' -> '.join(cell.summary for cell in cells)}"]
    if change.reason or len(cells) == 1:
        return lines + [change.reason] * bool(change.reason)
    signed = zip(["was", "now"], [cell.row["signature"] for cell in cells], strict=True)
    return lines + [f"{when}: {signature}" for when, signature in signed if signature]


def print_difference(difference: Difference, out: Console) -> None:
    for line in _opening(difference):
        paragraph(out, line)
    for kind, heading in _HEADINGS.items():
        if found := difference.of(kind):
            out.print()
            paragraph(out, heading, style="bold")
            for change in found:
                for number, line in enumerate(_lines(change, difference)):
                    paragraph(out, line, 4 if number else 2)
    out.print()
    paragraph(out, _tally(difference), style="bold")


def as_markdown(difference: Difference) -> str:
    lines = ["## adbench diff", "", f"**{_tally(difference)}**", ""]
    lines += [f"- {escape(line)}" for line in _opening(difference)]
    for kind, heading in _HEADINGS.items():
        if found := difference.of(kind):
            lines += ["", f"### {heading}", ""]
            for change in found:
                details = enumerate(_lines(change, difference))
                lines += [f"{'  ' * bool(number)}- {escape(line)}" for number, line in details]
    return within_comment(lines)


def as_json(difference: Difference) -> str:
    def side(cell: Cell | None) -> object:
        return cell and record(cell)

    def entry(change: Change) -> object:
        case_id, variant = change.cell.row["case_id"], change.cell.row["variant"]
        sides = {"old": side(change.old), "new": side(change.new)}
        return {"case_id": case_id, "variant": variant, "reason": change.reason or None, **sides}

    lists = {kind.value: [entry(change) for change in difference.of(kind)] for kind in Kind}
    return json.dumps(
        {**lists, "unchanged": difference.unchanged, "warnings": difference.warnings}, indent=2
    )
