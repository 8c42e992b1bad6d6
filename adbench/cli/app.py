"""The command line."""

from typing import Annotated

import typer

from adbench import __version__
from adbench.cli import hunt_command, reading_commands, running_commands

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(running_commands.app)
app.add_typer(hunt_command.app)
app.add_typer(reading_commands.app)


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
