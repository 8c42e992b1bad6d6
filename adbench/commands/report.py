"""`adbench report`."""

from collections.abc import Sequence
from pathlib import Path

from adbench import locations, terminal
from adbench.cases.library import library_for
from adbench.errors import HarnessError, UsageError
from adbench.reading import Results
from adbench.report.model import build_report
from adbench.report.table import print_report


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


def open_results(folder: Path) -> Results:
    results = Results(folder)
    if not len(results.positions):
        if results.faults:
            raise HarnessError("\n".join(results.faults))
        raise UsageError(f"{folder} holds no results; `adbench run` makes some")
    return results


def report(named: Path | None, cases: Sequence[str]) -> None:
    folder = results_folder(named)
    print_report(
        build_report(open_results(folder), library_for([folder], cases)), terminal.console()
    )
