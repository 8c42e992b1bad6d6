"""`adbench report`."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path

from adbench import locations, terminal
from adbench.cases.library import library_for
from adbench.errors import HarnessError, UsageError
from adbench.files import Output
from adbench.report import notes
from adbench.report.html import as_html
from adbench.report.markdown import as_markdown
from adbench.report.model import Report, build_report
from adbench.report.records import as_csv, as_json
from adbench.report.table import print_report
from adbench.results.reader import Results

_FORMAT_OF_SUFFIX = {".html": "html", ".md": "markdown", ".json": "json", ".csv": "csv"}
# How a report starts, in each format.
_MARKS = (
    r"<!doctype html>.{0,400}<title>adbench report|## adbench report|\{\s*\"environments\":"
    r"|case_id,variant,framework,|(Warning: .*)?(No surprises|No job was|Surprises: \d)"
)


def results_folder(named: Path | None) -> Path:
    if named is None and not locations.DEFAULT_RESULTS.exists():
        terminal.paragraph(
            terminal.console(stderr=True),
            f"There is no ./{locations.DEFAULT_RESULTS}, so this is the published dataset.",
        )
        return locations.PUBLISHED_RESULTS
    folder = named or locations.DEFAULT_RESULTS
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder; name one that `adbench run` wrote to")
    return folder


def open_results(*folders: Path) -> Results:
    results = Results(*folders)
    if not len(results.positions):
        if results.faults:
            raise HarnessError("\n".join(results.faults))
        raise UsageError(f"{folders[0]} holds no results; `adbench run` makes some")
    return results


def report(
    named: Path | None,
    cases: Sequence[str],
    form: str | None,
    output: Path | None,
    force: bool = False,
) -> None:
    folder = results_folder(named)
    if output and output.resolve().parent == folder.resolve() and output.name[0] not in "._":
        raise UsageError(f"--output: other files in {folder} break its readers; write elsewhere")
    if output:
        Output(output, "report").check(force=force, marks=_MARKS)
    form = form or _FORMAT_OF_SUFFIX.get(output.suffix.lower() if output else "", "table")
    made = build_report(open_results(folder), library_for([folder], cases))
    if form == "table" and not output:
        print_report(made, terminal.console())
        return
    text = _render(made, form)
    if form == "csv":
        for warning in notes.warnings(made):
            terminal.paragraph(terminal.console(stderr=True), f"Warning: {warning}")
    if not output:
        sys.stdout.buffer.write(text.encode())
        return
    Output(output, "report").write(text)


def _render(made: Report, form: str) -> str:
    if form == "table":
        text = io.StringIO()
        print_report(made, terminal.console(text))
        return text.getvalue()
    return {"html": as_html, "markdown": as_markdown, "json": as_json, "csv": as_csv}[form](made)
