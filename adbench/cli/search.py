"""`adbench search`."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from adbench import terminal
from adbench.cases.discovery import corpus_outline
from adbench.cases.library import Library
from adbench.cli.report import all_results
from adbench.errors import UsageError
from adbench.report import searching
from adbench.report.model import build_report

# A failure is told at the start or the end of a log, so only this much of each end is read.
_END_BYTES = 100_000


def search(words: Sequence[str], specs: Sequence[str], named: Path | None, form: str) -> None:
    query = _query(words)
    if not query.strip() and (words or not specs):
        raise UsageError(
            "there is nothing to search for; give words, a function, an issue, an error "
            "message, or a file with a log"
        )
    cases, results = corpus_outline(), all_results(named)
    report = build_report(results, Library(cases), results.where("case_id", [c.id for c in cases]))
    hits = searching.search(report, cases, query, specs)
    for fault in results.faults:
        terminal.paragraph(terminal.console(stderr=True), f"Warning: {fault}")
    if form == "json":
        print(json.dumps([hit.facts() for hit in hits], indent=2))
    elif hits:
        searching.print_hits(hits, report, terminal.console(), ranked=bool(words))
    else:
        where = f" that fails on {', '.join(specs)}" * bool(specs)
        terminal.narrator()(f"No case{where} fits. Try fewer words, or a function's name.")


def _query(words: Sequence[str]) -> str:
    if list(words) == ["-"]:
        return _text(sys.stdin.buffer.read())
    # Unlike `Path`, these take a whole error message for a name without raising.
    if len(words) == 1 and os.path.exists(words[0]) and not os.path.isdir(words[0]):  # noqa: PTH110, PTH112
        try:
            return _text(Path(words[0]).read_bytes())
        except OSError as error:
            raise UsageError(f"{words[0]}: cannot be read: {error.strerror}") from None
    if len(words) == 1 and words[0].endswith((".log", ".txt")) and len(words[0].split()) == 1:
        raise UsageError(f"{words[0]}: there is no such file")
    return " ".join(words)


def _text(content: bytes) -> str:
    # PowerShell writes UTF-16.
    encoding = "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    if len(content) > 2 * _END_BYTES:
        content = content[:_END_BYTES] + content[-_END_BYTES:]
    return content.decode(encoding, errors="replace")
