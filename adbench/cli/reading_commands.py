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

StoredSpecs = Annotated[
    list[str] | None,
    typer.Option(
        "--env",
        metavar="SPEC",
        help="Only this release, such as jax==0.10.2, or this framework. Repeat for more.",
    ),
]
AllResults = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="A folder, or `published`. Default: that and ./adbench-results."
    ),
]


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
def search(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[WORD... | FILE]",
            help="Words, a function, an issue's URL or number, an error message, or a file "
            "with a log. A dash reads the standard input.",
            show_default=False,
        ),
    ] = None,
    env: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="Only the cases that fail there.")
    ] = None,
    results: AllResults = None,
    form: Annotated[ListFormat, typer.Option("--format", case_sensitive=False)] = ListFormat.table,
) -> None:
    """Find the corpus cases that fit what you have, and say where each fails."""
    from adbench.cli import search as command

    command.search(words or [], env or [], results, form)


@app.command()
def info(case: OneCase, env: StoredSpecs = None, results: AllResults = None) -> None:
    """Tell of one case: what goes wrong, on which releases, and what works instead."""
    from adbench.cli import info as command

    command.info(case, env or [], results)


@app.command()
def report(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CASE]...", help="Only these: an id, its start, a glob or a path."),
    ] = None,
    env: StoredSpecs = None,
    failing: Annotated[
        bool,
        typer.Option(
            "--failing", help="List what fails on each newest release, or --env, gravest first."
        ),
    ] = False,
    full: Annotated[
        bool, typer.Option("--full", help="Show every variant against every release.")
    ] = False,
    results: ResultsToRead = None,
    form: Annotated[
        ReportFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by the name of --output."),
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: print it.")] = None,
    cases: KnownCases = None,
    force: Force = False,
) -> None:
    """Sum up the results: surprises, counts by release, and the gravest failures."""
    from adbench.cli import report as command

    command.report(
        arguments or [],
        specs=env or [],
        named=results,
        cases=cases or [],
        form=form,
        output=output,
        failing=failing,
        full=full,
        force=force,
    )


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="An environment, run id or folder.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Likewise.")],
    results: ResultsToRead = None,
    form: Annotated[DiffFormat, typer.Option("--format", case_sensitive=False)] = DiffFormat.table,
    failing: Annotated[bool, typer.Option("--failing", help="List what still fails too.")] = False,
) -> None:
    """List what regressed, was fixed or changed between two sets of results."""
    from adbench.cli import diff as command

    raise typer.Exit(command.diff(old, new, results, form, failing=failing))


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
