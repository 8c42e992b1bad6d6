"""The command line."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from adbench import __version__, locations
from adbench.errors import UsageError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Bridge(StrEnum):
    juliacall = "juliacall"
    process = "process"


class ListFormat(StrEnum):
    table = "table"
    json = "json"


class DiffFormat(StrEnum):
    table = "table"
    markdown = "markdown"
    json = "json"


class ReportFormat(StrEnum):
    table = "table"
    markdown = "markdown"
    html = "html"
    json = "json"
    csv = "csv"


OneCase = Annotated[str, typer.Argument(metavar="CASE", help="One case.")]
OneVariant = Annotated[str, typer.Option(metavar="NAME", help="One of its variants.")]
Timeout = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Replaces each case's time limit.")
]
Memory = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Replaces each case's memory limit: 2GB.")
]
Cases = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CASE]...",
        help="A corpus id or glob, a case folder, a folder of cases, a .toml case file, or a "
        ".py or .jl script. Default: the bundled corpus.",
        show_default=False,
    ),
]
Specs = Annotated[
    list[str] | None,
    typer.Option(
        "--env",
        metavar="SPEC",
        help="jax==0.4.28, enzyme==0.13.1, a Python, a venv, a Julia project, FRAMEWORK:PATH, "
        "or a name such as ladder. Repeat for more. Default: what is installed.",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option("--jobs", "-j", min=1, metavar="N", help="Jobs at once. Default: all cores."),
]
JuliaBridge = Annotated[
    Bridge, typer.Option(case_sensitive=False, help="`process` leaves Python out of Julia jobs.")
]
ResultsToWrite = Annotated[Path, typer.Option(metavar="DIR", help="The folder that rows go to.")]
ResultsToRead = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Default: ./adbench-results, or else the published dataset."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that adbench did not write.")]
KnownCases = Annotated[
    list[str] | None,
    typer.Option("--cases", metavar="CASE", help="More cases by which to judge the rows again."),
]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"adbench {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Rerun known failures of automatic differentiation, across frameworks and versions."""


@app.command()
def run(
    cases: Cases = None,
    env: Specs = None,
    results: ResultsToWrite = locations.DEFAULT_RESULTS,
    jobs: Workers = None,
    timeout: Timeout = None,
    memory: Memory = None,
    repeat: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="Attempts at each job.")
    ] = 1,
    repeat_failures: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", help="Attempts at each job that fails.")
    ] = 1,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Start a new interpreter for each job, not a fork.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Run only the jobs that have no row yet.")
    ] = False,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run only this share of the sweep: 2/4.")
    ] = None,
    variant: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Run only these variants.")
    ] = None,
    opt_in: Annotated[
        bool, typer.Option("--opt-in", help="Run the slow and the GPU variants too.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 for `fixed` and `flaky` too.")
    ] = False,
    julia_bridge: JuliaBridge = Bridge.juliacall,
) -> None:
    """Run cases, each job in its own process, and record the outcomes."""
    from adbench.cli import run as command
    from adbench.engine.job import Options
    from adbench.process import machine

    raise typer.Exit(
        command.run(
            cases or [],
            variants=variant or [],
            specs=env or [],
            folder=results,
            options=Options(_seconds(timeout), _bytes(memory), opt_in),
            workers=jobs or machine.cores(),
            repeat=repeat,
            repeat_failures=repeat_failures,
            resume=resume,
            fresh=fresh,
            shard=shard,
            strict=strict,
            julia_bridge=julia_bridge.value,
        )
    )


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
def bisect(
    case: OneCase,
    package: Annotated[
        str | None, typer.Option(metavar="NAME", help="Whose releases to search.")
    ] = None,
    first: Annotated[str | None, typer.Option("--from", metavar="VERSION")] = None,
    last: Annotated[str | None, typer.Option("--to", metavar="VERSION")] = None,
    results: ResultsToWrite = locations.DEFAULT_RESULTS,
    variant: OneVariant = "default",
    env: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPEC",
            help="With --from and --to, other packages to hold still: jax==0.4.28. "
            "Without them, the environments to search, in order. Repeat for more.",
        ),
    ] = None,
    timeout: Timeout = None,
    memory: Memory = None,
    julia_bridge: JuliaBridge = Bridge.juliacall,
) -> None:
    """Find the two neighbouring releases, or environments, between which a case changes."""
    from adbench.engine.job import Options
    from adbench.triage import bisect as command

    command.bisect(
        case,
        variant_name=variant,
        package=package,
        ends=(first, last),
        specs=env or [],
        julia_bridge=julia_bridge.value,
        folder=results,
        options=Options(_seconds(timeout), _bytes(memory), opt_in=True),
    )


@app.command()
def new(
    script: Annotated[Path, typer.Argument(metavar="SCRIPT", help="A .py or .jl file.")],
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new folder; its name is the id.")],
    env: Specs = None,
    timeout: Timeout = None,
    memory: Memory = None,
    julia_bridge: JuliaBridge = Bridge.juliacall,
) -> None:
    """Run a script, and make it a case that knows how it failed."""
    from adbench.triage import new as command

    limits = {"timeout": _seconds(timeout), "memory": _bytes(memory)}
    command.new(script, output, env or [], limits, julia_bridge.value)


@app.command()
def repro(
    case: OneCase,
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="A .py or .jl script, or a .md bug report.")
    ],
    env: Specs = None,
    variant: OneVariant = "default",
    results: ResultsToRead = None,
    timeout: Timeout = None,
    memory: Memory = None,
    julia_bridge: JuliaBridge = Bridge.juliacall,
    force: Force = False,
) -> None:
    """Write a case as one file that shows its failure without adbench."""
    from adbench.cli.report import results_folder
    from adbench.engine.job import Options
    from adbench.triage import repro as command

    command.repro(
        case,
        variant_name=variant,
        specs=env or [],
        output=output,
        folder=results and results_folder(results),
        options=Options(_seconds(timeout), _bytes(memory), opt_in=True),
        julia_bridge=julia_bridge.value,
        force=force,
    )


@app.command()
def reduce(
    case: OneCase,
    output: Annotated[
        Path, typer.Option(metavar="FILE", help="A .py or .jl script; for a computation, a .toml.")
    ],
    env: Specs = None,
    variant: OneVariant = "default",
    budget: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Stop shrinking after this long.")
    ] = None,
    jobs: Workers = None,
    timeout: Timeout = None,
    memory: Memory = None,
    julia_bridge: JuliaBridge = Bridge.juliacall,
    force: Force = False,
) -> None:
    """Shrink a failing case. The result still passes in any --env in which the case does."""
    from adbench.engine.job import Options
    from adbench.process import machine
    from adbench.triage.reduce import reducer as command

    command.reduce(
        case,
        variant_name=variant,
        specs=env or [],
        output=output,
        options=Options(_seconds(timeout), _bytes(memory), opt_in=True),
        workers=jobs or machine.cores(),
        budget_s=_seconds(budget, "--budget"),
        julia_bridge=julia_bridge.value,
        force=force,
    )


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


@app.command()
def doctor() -> None:
    """Say what is usable here, what is missing, and how to get it."""
    from adbench.cli import doctor as command

    command.doctor()


def _seconds(seconds: float | None, option: str = "--timeout") -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise UsageError(f"{option}: found {seconds:g}; give a number of seconds above 0")
    return seconds


def _bytes(memory: str | None) -> int | None:
    from adbench.cases.values import parse_memory_limit

    try:
        return None if memory is None else parse_memory_limit(memory)
    except ValueError as error:
        raise UsageError(f"--memory: {error}") from None
