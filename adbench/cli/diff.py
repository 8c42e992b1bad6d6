"""`adbench diff`."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from adbench.cases.library import library_for
from adbench.cli import options
from adbench.cli.folders import open_results, published_or, results_folder
from adbench.errors import HarnessError, UsageError
from adbench.report.diff import Kind, compare
from adbench.report.diff_formats import Detail, show
from adbench.report.model import build_report
from adbench.report.selection import SHORTEST_ID, env_ids_named, plainest
from adbench.results.reader import Positions, Results


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="An environment, run id or folder.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Likewise.")],
    results: options.ResultsToRead = None,
    form: options.FormatOfDiff = options.DiffFormat.table,
    failing: Annotated[bool, typer.Option("--failing", help="List what still fails too.")] = False,
    full: options.FullDiff = False,
) -> None:
    shared = cache(lambda: open_results(results_folder(results)))
    sides = [_side(text, shared) for text in (old, new)]
    # Only the cases can tell which failures are intermittent or intended.
    folders = [folder for rows, _ in sides for folder in rows.folders]
    library = library_for(folders)
    difference = compare(*(build_report(rows, library, among) for rows, among in sides))
    show(difference, form, Detail(failing, full))
    if difference.is_disjoint:
        raise HarnessError("no job has rows on both sides, so nothing was compared")
    raise typer.Exit(1 if difference.of(Kind.REGRESSION) else 0)


def _side(text: str, shared: Callable[[], Results]) -> tuple[Results, Positions | None]:
    folder = published_or(Path(text))
    if text and folder.is_dir() and any(folder.glob("*.parquet")):
        return open_results(folder), None
    return shared(), _rows_named(text.strip(), shared())


def _rows_named(text: str, results: Results) -> Positions:
    """Those of one run, or of one environment."""
    runs = sorted(results.index["run_id"].unique().to_pylist())
    is_long = len(text) >= SHORTEST_ID
    found = [run for run in runs if run == text] or [
        r for r in runs if is_long and r.startswith(text)
    ]
    if len(found) > 1:
        raise UsageError(f"{text!r} could be any of {', '.join(found[:5])}; give more of it")
    if found:
        return results.where("run_id", found)
    if len(results.where("env_spec", [text])):
        return _newest_environment(results, text)
    ids: list[str] = []
    with suppress(UsageError):
        ids = plainest(env_ids_named(text, results), results)
    if len(ids) > 1:
        raise UsageError(f"{text!r} fits several environments; use an id: {', '.join(ids)}")
    if ids:
        return results.where("env_id", ids)
    specs = results.index["env_spec"].unique().to_pylist()
    raise UsageError(
        f"{text!r} is no results folder, and no run or environment that has rows; diff runs nothing"
        f"\n  environments: {', '.join(specs[:20])}\n  latest runs: {', '.join(runs[-3:])}"
    )


def _newest_environment(results: Results, spec: str) -> Positions:
    """What a spec stood for when it was last run, with all the rows of that environment."""
    rows = results.where("env_spec", [spec])
    newest = rows[np.argmax(results.index["started_at"].to_numpy()[rows])]
    return results.where("env_id", [results.index["env_id"][newest].as_py()])
