"""Text on a terminal: 80 columns wide, and never interpreted."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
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


def one_line(text: str, limit: int = 300) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def console(file: IO[str] | None = None, *, stderr: bool = False) -> Console:
    return Console(file=file, stderr=stderr, markup=False, emoji=False, highlight=False)


def narrator() -> Callable[[str], None]:
    return partial(paragraph, console())


def paragraph(out: Console, text: str, indent: int = 0, style: str = "") -> None:
    out.print(Segments(wrapped(out, text, indent, style)), end="", soft_wrap=True)


def wrapped(out: Console, text: str, indent: int = 0, style: str = "") -> Iterator[Segment]:
    """A paragraph's lines. Many are quicker printed at once, as `Segments`."""
    text, width = one_line(text, 1000), WIDTH - indent
    fits = cell_len(text) <= width
    for line in [text] if fits else (line.plain for line in Text(text).wrap(out, width)):
        yield Segment(" " * indent)
        yield Segment(line.rstrip(), out.get_style(style or "none"))
        yield Segment.line()
