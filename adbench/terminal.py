"""Text on a terminal: 80 columns wide, and never interpreted."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from adbench.outcome import Verdict

WIDTH = 80

STYLES = {
    Verdict.UNEXPECTED: "bold red",
    Verdict.CHANGED: "bold red",
    Verdict.FLAKY: "bold magenta",
    Verdict.FIXED: "bold cyan",
    Verdict.REPRODUCED: "yellow",
    Verdict.OK: "green",
    Verdict.UNCHECKED: "dim",
}

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """With control characters spelt out, so that a log cannot drive the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, limit: int | None = 300) -> str:
    line = " ".join(printable(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 3] + "..."


def console(file: IO[str] | None = None, *, stderr: bool = False) -> Console:
    return Console(file=file, stderr=stderr, markup=False, emoji=False, highlight=False)


def narrator() -> Callable[[str], None]:
    return partial(paragraph, console())


def paragraph(
    out: Console, text: str, indent: int = 0, style: str = "", limit: int | None = 1000
) -> None:
    out.print(Segments(wrapped(out, text, indent, style, limit)), end="", soft_wrap=True)


def wrapped(
    out: Console, text: str, indent: int = 0, style: str = "", limit: int | None = 1000
) -> Iterator[Segment]:
    """A paragraph's lines. Many are quicker printed at once, as `Segments`."""
    text, width = one_line(text, limit), WIDTH - indent
    fits = cell_len(text) <= width
    for line in [text] if fits else (line.plain for line in Text(text).wrap(out, width)):
        yield Segment(" " * indent)
        yield Segment(line.rstrip(), out.get_style(style or "none"))
        yield Segment.line()


def new_table(*headings: str, headed: bool = True, numbers: bool = False) -> Table:
    """A table without rules. If it is too wide, its first column wraps, and nothing is cut."""
    table = Table(box=None, pad_edge=False, padding=(0, 1), show_header=headed)
    table.add_column(headings[0], overflow="fold")
    for heading in headings[1:]:
        table.add_column(heading, justify="right" if numbers else "left", overflow="fold")
    return table


def print_table(out: Console, table: Table, indent: int = 0) -> None:
    lines = out.render_lines(table, out.options.update(width=WIDTH - indent), pad=False)
    for line in lines if table.rows else ():
        text = Text.assemble(" " * indent, *((part.text, part.style or "") for part in line))
        text.rstrip()
        out.print(text, soft_wrap=True)
