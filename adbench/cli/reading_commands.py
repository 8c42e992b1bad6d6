"""The options of the commands that only read cases and results."""

from pathlib import Path
from typing import Annotated

import typer

from adbench.cli.options import (
    Cases,
    DiffFormat,
    Force,
    KnownCases,
    ListFormat,
    OneCase,
    OneVariant,
    ReportFormat,
    ResultsToRead,
)

app = typer.Typer()


@app.command("list")
def list_(
    cases: Cases = None,
    form: Annotated[ListFormat, typer.Option("--format", case_sensitive=False)] = ListFormat.table,
) -> None:
    """Show cases and their variants. This also checks that those named are valid."""
    from adbench.cli.listing import list_cases

    list_cases(cases or [], form)


@app.command()
def show(
    case: OneCase,
    variant: OneVariant = "default",
    framework: Annotated[str | None, typer.Option(metavar="NAME", help="Default: all.")] = None,
) -> None:
    """Print the code that a case runs: for a written-once case, the code for each framework."""
    from adbench.cli import show as command

    command.show(case, variant, framework)


@app.command()
def report(
    results: ResultsToRead = None,
    form: Annotated[
        ReportFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by the name of --output."),
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: print it.")] = None,
    cases: KnownCases = None,
    force: Force = False,
) -> None:
    """Show each case against each version, surprises first."""
    from adbench.cli import report as command

    command.report(results, cases or [], form, output, force=force)


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="An environment, run id or folder.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Likewise.")],
    results: ResultsToRead = None,
    form: Annotated[DiffFormat, typer.Option("--format", case_sensitive=False)] = DiffFormat.table,
) -> None:
    """List what regressed, was fixed or changed between two sets of results."""
    from adbench.cli import diff as command

    raise typer.Exit(command.diff(old, new, results, form))


@app.command()
def compact(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Results folders.")],
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new folder.")],
) -> None:
    """Copy all rows, each once, into a new folder with one file."""
    from adbench.cli.report import open_results, results_folder
    from adbench.results import compaction

    count = compaction.compact(open_results(*map(results_folder, folders)), output)
    print(f"Wrote {count:,} rows to {output}. The sources are unchanged.")
