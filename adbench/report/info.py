"""`adbench info`: all that matters about one case, for a terminal."""

import difflib
import json
import shlex
from collections.abc import Sequence
from itertools import groupby

from rich.console import Console

from adbench.cases.case import DEFAULT_VARIANT, Case, Variant
from adbench.catalogue.operations import operations_of
from adbench.catalogue.working import controls, note_of
from adbench.outcome import FAILURES, Outcome
from adbench.report import notes, scores
from adbench.report.logs import excerpt
from adbench.report.model import Cell, Report
from adbench.report.unrun import Versions
from adbench.report.values import got_and_right
from adbench.terminal import WIDTH, new_table, one_line, paragraph, print_table, printable

_LOG_LINES = 12
_CONTROLS = 2


def print_info(
    case_id: str, report: Report, unrun: Sequence[Versions], out: Console, *, argument: str
) -> None:
    """`report` has only this case's rows. `unrun` was asked about, and has none of them."""
    case = report.library.case(case_id)
    paragraph(out, case_id, style="bold")
    if case:
        _print_description(case, out)
    cells = [score.cases[case_id] for score in scores.scores(report).values()]
    failure = notes.typical_failure(report.cells, case)
    cells.sort(key=lambda cell: not failure or cell.column.framework != failure.column.framework)
    _heading(out, "Releases")
    _print_releases(cells, out)
    for installed in unrun:
        paragraph(out, _presumption(case, installed), 2)
    if not (cells or unrun):
        paragraph(out, "It has no rows. `adbench run` makes some.", 2)
    if case:
        _print_ranges(case, out)
    if failure:
        _print_failure(failure, report, out)
    if case:
        for variant in controls(case)[:_CONTROLS]:
            _print_control(case, variant, report, failure, out)
    out.print()
    for warning in notes.warnings(report):
        paragraph(out, f"Warning: {warning}", style="bold")
    if argument:
        paragraph(out, f"`adbench show {shlex.quote(argument)}` prints its code.")


def _heading(out: Console, text: str) -> None:
    out.print()
    paragraph(out, text, style="bold")


def _print_description(case: Case, out: Console) -> None:
    paragraph(out, case.title)
    if note := case.variants[DEFAULT_VARIANT].note:
        out.print()
        paragraph(out, note, limit=None)
    label = case.label and case.label.replace("_", " ")
    uses = ", ".join(operations_of(case))
    out.print()
    for name, text in ("Report", case.source), ("Fix", case.fix):
        if text:
            # On one line, so that the terminal can open it.
            out.print(f"{name}: {one_line(text, 1000)}", soft_wrap=True)
    for name, text in ("Label", label), ("Operations", uses):
        if text:
            paragraph(out, f"{name}: {text}")


def _print_releases(cells: Sequence[Cell], out: Console) -> None:
    def state(cell: Cell) -> tuple[str, str, str]:
        remarks = [(cell.label or "").replace("_", " ")]
        if cell.outcome is not Outcome.PASS and cell.key[1] != DEFAULT_VARIANT:
            remarks.append(f"variant {cell.key[1]}")
        return cell.column.framework, cell.summary.strip("()"), ", ".join(filter(None, remarks))

    table = new_table("releases", "outcome", "remarks", headed=False)
    for (framework, *facts), run in groupby(cells, state):
        headings = ", ".join(cell.column.heading for cell in run)
        table.add_row(*map(one_line, [f"{framework} {headings}", *facts]))
    print_table(out, table, indent=2)


def _print_ranges(case: Case, out: Console) -> None:
    """Rows are from few releases. These say where between them a failure starts and ends."""
    meant_to_pass = {variant.name for variant in controls(case)}
    ranges = dict.fromkeys(
        (known.versions, known.outcome)
        for variant in case.variants.values()
        for known in variant.known
        if variant.name not in meant_to_pass and known.certain
        if any(not span.startswith("==") for span in known.when.values())
    )
    if ranges:
        _heading(out, "Known ranges")
        table = new_table("releases", "outcome", headed=False)
        for versions, outcome in ranges:
            table.add_row(one_line(versions), outcome)
        print_table(out, table, indent=2)


def _presumption(case: Case | None, installed: Versions) -> str:
    known = [failure.known for failure in installed.failures_of(case)] if case else []
    name = installed.name
    if not known:
        return f"{name}: not run, and no known failure is recorded for it."
    first = max(known, key=lambda failure: failure.certain)
    ranges = f" on {first.versions}" if first.when else ""
    return f"{name}: not run. {'Known' if first.certain else 'Possible'}{ranges}: {first.outcome}."


def _print_failure(cell: Cell, report: Report, out: Console) -> None:
    stored = report.results.fetch([cell.position], ["log", "value", "reference"])
    row = cell.row | stored.get(cell.position, {"log": ""})
    variant = f", variant {cell.key[1]}" if cell.key[1] != DEFAULT_VARIANT else ""
    _heading(out, f"On {cell.column.name}{variant}")
    paragraph(out, f"{cell.summary.strip('()')}: {one_line(row['message'] or '')}", 2)
    for name, numbers in zip(["Got", "Right"], got_and_right(cell, row), strict=False):
        paragraph(out, f"{name}: {numbers}", 2)
    if row["signature"]:
        paragraph(out, f"Signature: {row['signature']}", 2)
    if cell.known and cell.known.note:
        paragraph(out, f"Note: {cell.known.note}", 2)
    if log := excerpt(row, _LOG_LINES):
        paragraph(out, "Log:", 2)
        for line in log.expandtabs(2).split("\n"):
            # A frame ends with its function, and a message starts with its cause.
            half = (WIDTH - 9) // 2
            fitted = line if len(line) <= WIDTH - 4 else f"{line[:half]} ... {line[-half:]}"
            out.print(f"    {fitted}".rstrip(), style="dim", soft_wrap=True)


def _print_control(
    case: Case, variant: Variant, report: Report, failure: Cell | None, out: Console
) -> None:
    cells = [cell for cell in report.cells if cell.key[1] == variant.name]
    failing = [cell.column for cell in cells if cell.outcome in FAILURES]
    passing = [cell.column for cell in cells if cell.outcome is Outcome.PASS]
    # The release in question is that of the failure shown, or else any.
    works = failure.column in passing if failure else bool(passing) and not failing
    role = ("Workaround" if variant.is_workaround else "What works") if works else "Control"
    _heading(out, f"{role}: the variant {variant.name}")
    if note := note_of(variant):
        paragraph(out, note[0].upper() + note[1:], 2)
    for line in _changes(case.variants[DEFAULT_VARIANT], variant):
        out.print(f"    {one_line(line, WIDTH - 4)}", soft_wrap=True)
    if failing:
        paragraph(out, f"It fails too on {', '.join(column.name for column in failing)}.", 2)
    if not works and not (failure.column in failing if failure else failing):
        where = f"on {failure.column.name}" if failure else "here"
        paragraph(out, f"It has not been checked {where}.", 2)


def _changes(case: Variant, variant: Variant) -> list[str]:
    """How a variant differs from its case: in its computation, or else in its parameters."""
    before, after = case.settings.computation, variant.settings.computation
    if before and after:
        lines = difflib.ndiff(before.function.splitlines(), after.function.splitlines())
        keys = [
            key for key in ("transform", "dtype") if getattr(before, key) != getattr(after, key)
        ]
        settings = [f"{key} = {json.dumps(getattr(after, key))}" for key in keys]
        return [*(printable(line) for line in lines if line[0] in "+-"), *settings]
    params = variant.settings.params.items()
    return [f"{key} = {value!r}" for key, value in params if case.settings.params.get(key) != value]
