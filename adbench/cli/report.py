"""`adbench report`."""

import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from adbench import terminal
from adbench.cases.library import library_for
from adbench.cli import options
from adbench.cli.folders import open_results, results_folder
from adbench.errors import UsageError
from adbench.files import Output
from adbench.report import notes, scores, selection
from adbench.report.html import as_html
from adbench.report.markdown import as_markdown
from adbench.report.matrix import print_full, print_matrix
from adbench.report.model import Column, Report, build_report
from adbench.report.records import as_csv, as_json
from adbench.report.summary import print_closing, print_failing, print_summary
from adbench.report.unrun import failures_without_rows

_FORMAT_OF_SUFFIX = {".html": "html", ".md": "markdown", ".json": "json", ".csv": "csv"}
# The short report of named cases ends with their matrix, if that has no more lines than this.
_SMALL_MATRIX = 15


def command(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CASE]...", help="Only these: an id, its start, a glob or a path."),
    ] = None,
    env: options.StoredSpecs = None,
    failing: Annotated[
        bool,
        typer.Option(
            "--failing", help="List what fails on each newest release, or --env, gravest first."
        ),
    ] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Show every variant against every release.")
    ] = False,
    results: options.ResultsToRead = None,
    form: Annotated[
        options.ReportFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by the name of --output."),
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: print it.")] = None,
    cases: options.KnownCases = None,
    force: options.Force = False,
) -> None:
    arguments, specs = arguments or [], env or []
    if failing and full:
        raise UsageError("--failing and --full are two views; choose one")
    folder = results_folder(results)
    if output and output.resolve().parent == folder.resolve() and output.name[0] not in "._":
        raise UsageError(f"--output: other files in {folder} break its readers; write elsewhere")
    file = output and Output(output, "report", force=force)
    form = form or options.ReportFormat(
        _FORMAT_OF_SUFFIX.get(output.suffix.lower() if output else "", "table")
    )
    files = [argument for argument in arguments if argument and Path(argument).exists()]
    made = build_report(open_results(folder), library_for([folder], [*(cases or []), *files]))
    lists_all = failing and form == "table" and not arguments
    presumed = {spec: failures_without_rows(made, spec) for spec in specs if lists_all}
    stored = [s for s in specs if not presumed.get(s) or selection.columns_named(s, made)]
    if arguments or stored:
        made = selection.narrowed(made, arguments, stored)
    elif specs:
        made = selection.only(made, ())
    listed = (made.columns if specs else scores.newest(scores.scores(made))) if failing else []

    def print_table(out: Console) -> None:
        if failing:
            releases = {name: cases for found in presumed.values() for name, cases in found.items()}
            print_failing(made, listed, releases, out)
        elif full:
            print_full(made, out)
        else:
            print_summary(made, out)
            if arguments and len(made.jobs) <= _SMALL_MATRIX:
                print_matrix(made, out)
            print_closing(made, out)

    if form == "table" and not output:
        print_table(terminal.console())
        return
    if form == "table":
        print_table(terminal.console(buffer := io.StringIO()))
        text = buffer.getvalue()
    elif form == "html":
        # Only the page needs the reference, which is slow to import.
        from adbench.triage.page_scripts import PageScripts

        text = as_html(made, PageScripts(made.library))
        if own := [case.id for case in made.cases_run.values() if not case.is_in_corpus]:
            terminal.paragraph(
                terminal.console(stderr=True), f"The page holds the code of {', '.join(own)}."
            )
    else:
        render = {"markdown": as_markdown, "json": as_json, "csv": as_csv}[form]
        text = render(_failures(made, listed) if failing else made)
    if form == "csv":
        for warning in notes.warnings(made):
            terminal.paragraph(terminal.console(stderr=True), f"Warning: {warning}")
    if not file:
        sys.stdout.buffer.write(text.encode())
        return
    file.write(text)


def _failures(made: Report, columns: list[Column]) -> Report:
    """Only the failing cells of these columns, the gravest first."""
    cells = [cell for cell in made.cells if cell.column in columns and scores.is_failing(cell)]
    return replace(made, columns=columns, cells=sorted(cells, key=scores.gravity))
