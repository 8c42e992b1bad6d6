"""`adbench info`."""

from pathlib import Path

from adbench import terminal
from adbench.cases.discovery import find_cases, ids_starting
from adbench.cases.library import library_for
from adbench.cli import options
from adbench.cli.folders import all_results
from adbench.errors import UsageError
from adbench.report import selection
from adbench.report.info import print_info
from adbench.report.model import build_report
from adbench.report.unrun import Versions, environments_named
from adbench.results.reader import Results


def command(
    case: options.OneCase, env: options.StoredSpecs = None, results: options.AllResults = None
) -> None:
    rows, specs = all_results(results), env or []
    case_id, paths = _identify(case, rows)
    library = library_for(rows.folders, paths)
    # An environment without this case's rows still tells its packages.
    whole = build_report(rows, library, None if specs else rows.where("case_id", [case_id]))
    columns, versions = environments_named(specs, whole)
    report = selection.only(whole, {case_id}, columns if specs else None)
    ran = [Versions.of(column) for column in report.columns]
    unrun = [installed for installed in versions if installed not in ran]
    print_info(case_id, report, unrun, terminal.console(), argument=case if paths else "")


def _identify(argument: str, results: Results) -> tuple[str, list[str]]:
    """The case's id, and the argument from which to load it, unless only rows have that id."""
    try:
        case, *others = find_cases([argument])
    except UsageError:
        stored = results.index["case_id"].unique().to_pylist()
        if Path(argument).exists() or not (found := ids_starting(argument, stored)):
            raise
        return found[0], []
    if others:
        raise UsageError(f"{argument!r} names {len(others) + 1} cases; name one")
    return case.id, [argument]
