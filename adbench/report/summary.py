"""The short report for a terminal, and the list of what fails."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from rich.console import Console
from rich.text import Text

from adbench.cases.schema import INTENDED
from adbench.catalogue.presumed import Presumed
from adbench.outcome import SURPRISES, Outcome
from adbench.report import notes, scores, selection
from adbench.report.model import Cell, Column, Report, job_name
from adbench.report.packages import package_lines
from adbench.report.scores import Score
from adbench.results import reruns
from adbench.terminal import STYLES, new_table, one_line, paragraph, print_table

_GRAVEST = 10
_BROKEN = 3
# With more environments, only those of one release have their packages compared.
_FEW_ENVIRONMENTS = 6
_HEADINGS = {"missing_rule": "no rule", "accuracy_loss": "accuracy", scores.UNLABELLED: "no label"}


def print_opening(report: Report, out: Console) -> None:
    for warning in notes.warnings(report):
        paragraph(out, f"Warning: {warning}", style="bold")
    print_surprises(report, out)


def print_surprises(
    report: Report, out: Console, hints: Callable[[Cell], Iterable[str]] = lambda _: ()
) -> None:
    count = len(report.surprises)
    paragraph(out, f"Surprises: {count}" if count else report.all_clear, style="bold")
    for cell in report.surprises:
        heading = f"{cell.verdict}: {cell.name} on {cell.column.name}"
        paragraph(out, heading, 2, STYLES[cell.verdict])
        message = one_line(cell.row["message"] or "")
        paragraph(out, cell.summary + (f": {message}" if message else ""), 4)
        if cell.starts:
            when = "at least once, " if cell.attempts > 1 else ""
            paragraph(out, when + reruns.explain(*cell.starts), 4)
        if signature := cell.row["signature"]:
            paragraph(
                out, f"{'weak ' if cell.row['signature_weak'] else ''}signature: {signature}", 4
            )
        if contrast := notes.contrast(report, cell):
            paragraph(out, contrast, 4, limit=None)
        for hint in hints(cell):
            paragraph(out, hint, 4)


def print_summary(report: Report, out: Console) -> None:
    scored = scores.scores(report)
    print_opening(report, out)
    broken = [cell for cell in report.cells if cell.outcome is Outcome.BROKEN]
    for cell in broken[:_BROKEN]:
        paragraph(out, f"broken: {cell.name} on {cell.column.name}: {cell.row['message']}", 2)
    if len(broken) > _BROKEN:
        paragraph(out, f"and {len(broken) - _BROKEN} more broken jobs", 2)
    partial = [column for column, score in scored.items() if score.is_partial]
    hidden = partial if len(partial) > _FEW_ENVIRONMENTS else []
    shown = {column: score for column, score in scored.items() if column not in hidden}
    print_counts(shown, out)
    if hidden:
        more = f"--full has {len(hidden)} more environments, which ran few of the cases."
        paragraph(out, more, style="dim")
    listed = selection.only(report, None, shown)
    for line in package_lines(listed, namesakes_only=len(shown) > _FEW_ENVIRONMENTS):
        paragraph(out, line, limit=None)
    for column in scores.newest(scored):
        if failing := scored[column].failing:
            part = f"The gravest {_GRAVEST} of " if len(failing) > _GRAVEST else ""
            out.print()
            paragraph(out, f"{part}{len(failing)} failing on {column.name}", style="bold")
            _print_failures(failing[:_GRAVEST], out)


def print_closing(report: Report, out: Console) -> None:
    out.print()
    paragraph(out, f"Jobs: {report.tally}", style="bold")
    paragraph(out, "More: --failing, --full, --output report.html, or `adbench info CASE`.")


def print_counts(scored: dict[Column, Score], out: Console) -> None:
    kinds = [kind for kind in scores.KINDS if any(s.kinds[kind] for s in scored.values())]
    headings = [_HEADINGS.get(kind, kind) for kind in kinds]
    table = new_table("release", "failing cases", *headings, numbers=True)
    for column, score in scored.items():
        counts = score.kinds
        table.add_row(
            one_line(column.name) + ("*" if score.is_partial else ""),
            f"{len(score.failing)} of {score.ran}",
            *(str(counts[kind] or "-") for kind in kinds),
            style="dim" if score.is_partial else "",
        )
    out.print()
    print_table(out, table)
    if any(score.is_partial for score in scored.values()):
        paragraph(out, "* It ran few of the cases, so a low count says nothing.", style="dim")
    if INTENDED in kinds:
        paragraph(out, "Intended behaviour is not counted as failing.", style="dim")
    if len({column.framework for column in scored}) > 1:
        paragraph(out, scores.CAVEAT, style="dim")


def print_failing(
    report: Report,
    columns: Sequence[Column],
    presumed: Mapping[str, Sequence[Presumed]],
    out: Console,
) -> None:
    scored = scores.scores(report)
    for warning in notes.warnings(report):
        paragraph(out, f"Warning: {warning}", style="bold")
    for number, column in enumerate(columns):
        score = scored[column]
        intended = (
            f", and {score.kinds[INTENDED]} more as intended" if score.kinds[INTENDED] else ""
        )
        partial = f" Another release ran {score.most}." if score.is_partial else ""
        if number:
            out.print()
        counts = f"{len(score.failing)} of {score.ran} cases fail{intended}.{partial}"
        paragraph(out, f"{column.name}: {counts}", style="bold")
        for cell in score.failing:
            line = f"{cell.name}: {_outcome(cell)}{_label(cell.label)}"
            paragraph(out, line, 2, STYLES[cell.verdict])
            if case := report.library.case(cell.key[0]):
                paragraph(out, case.title, 4)
    for number, (release, failures) in enumerate(presumed.items(), len(columns)):
        if number:
            out.print()
        _print_presumed(release, failures, out)


def _print_presumed(release: str, failures: Sequence[Presumed], out: Console) -> None:
    paragraph(out, f"Known to fail on {release}, with no row here: {len(failures)}", style="bold")
    for failure in failures:
        name = job_name(failure.case.id, failure.variant.name)
        paragraph(out, f"{name}: {failure.known.outcome}{_label(failure.label)}", 2)
        paragraph(out, failure.case.title, 4)


def _label(label: str | None) -> str:
    return f", {label.replace('_', ' ')}" if label else ""


def _print_failures(cells: Sequence[Cell], out: Console) -> None:
    table = new_table("case", "outcome", "label", headed=False)
    for cell in cells:
        # The variant is left to the long list, where there is room for it.
        name = one_line(cell.name if cell.namesake else cell.key[0])
        outcome = Text(_outcome(cell), STYLES[cell.verdict])
        table.add_row(name, outcome, (cell.label or "").replace("_", " "))
    print_table(out, table, indent=2)


def _outcome(cell: Cell) -> str:
    return cell.summary + (f" ({cell.verdict})" if cell.verdict in SURPRISES else "")
