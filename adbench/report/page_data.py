"""What the page's scripts draw from, as one JSON object. Cases and columns go by their numbers."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, product
from typing import Any

from adbench.cases.schema import INTENDED
from adbench.catalogue import ranking, terms
from adbench.catalogue.operations import SPELLINGS
from adbench.outcome import FAILURES, SURPRISES, Outcome
from adbench.report import diff, grid, notes, scores
from adbench.report.logs import excerpt
from adbench.report.model import Cell, Column, Report
from adbench.report.packages import environment_note, package_changes
from adbench.report.searching import index_of
from adbench.report.values import got_and_right
from adbench.results import reruns
from adbench.results.row import Row
from adbench.terminal import printable
from adbench.versions import version_order

# The pieces of the script that shows a cell's result. Empty if the page cannot hold one.
Scripts = Callable[[Cell], Sequence[str]]

_LOG_LINES = 60
_MESSAGE_LENGTH = 600
# The ids of the cases that adbench found, and that come from no report.
_FOUND = "found-"


class _Texts:
    """Releases repeat their messages, logs and code, so each is given once, and then by number."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {"": 0}
        self._excerpts: dict[tuple[str, str], str] = {}

    def number(self, text: str | None) -> int:
        return self.numbers.setdefault(text or "", len(self.numbers))

    def of_log(self, cell: Cell, log: str) -> int:
        key = log, cell.row["signature"]
        if key not in self._excerpts:
            self._excerpts[key] = excerpt(cell.row | {"log": log}, _LOG_LINES)
        return self.number(self._excerpts[key])


def page_data(report: Report, values: Mapping[int, Row], scripts: Scripts) -> dict[str, Any]:
    """`values` has each cell's `value` and `reference`."""
    scored, texts = scores.scores(report), _Texts()
    place = {column: number for number, column in enumerate(report.columns)}
    logged = [cell.position for cell in report.cells if cell.outcome is not Outcome.PASS]
    logs = report.results.fetch(logged, ["log"])

    def described(cell: Cell, standing: int) -> dict[str, Any]:
        """A fact that is empty is left out."""
        facts = _facts(cell, values.get(cell.position, {}), texts) | {
            "log": texts.of_log(cell, logs.get(cell.position, {}).get("log") or ""),
            "script": list(map(texts.number, scripts(cell))),
        }
        return {"standing": standing} | {name: fact for name, fact in facts.items() if fact}

    cases, about = [], {}
    for case_id, own in groupby(report.cells, lambda cell: cell.key[0]):
        cells, case = list(own), report.library.case(case_id)
        names = list(dict.fromkeys(cell.key[1] for cell in cells))
        typical = notes.typical_failure(cells, case)
        about[case_id] = grid.operations_about(case) if case else set()
        variants = []
        for name in names:
            standings, changes = _comparison(job := report.jobs[case_id, name], texts)
            variants.append(
                {
                    "name": name,
                    "note": case.variants[name].note if case and name in case.variants else "",
                    "cells": {place[c.column]: described(c, standings[c.column]) for c in job},
                    "changes": changes,
                }
            )
        speakers = (cell for cell in cells if scored[cell.column].cases[case_id] is cell)
        cases.append(
            {
                "id": case_id,
                "title": case.title if case else "",
                "frameworks": case and case.frameworks,
                "found": case_id.startswith(_FOUND),
                "operations": sorted(about[case_id]),
                "variants": variants,
                "speakers": {place[cell.column]: names.index(cell.key[1]) for cell in speakers},
                "typical": typical and place[typical.column],
            }
        )
    return {
        "columns": _columns(report, scored),
        "cases": cases,
        "operations": _operations(grid.grid(scored, about)),
        "texts": list(map(printable, texts.numbers)),
        "search": _search(report, list(about)),
    }


def _facts(cell: Cell, row: Row, texts: _Texts) -> dict[str, Any]:
    fails = cell.outcome in FAILURES
    message = cell.row["message"] or ""
    return {
        "outcome": cell.outcome,
        "fails": fails,
        "gravity": fails and scores.gravity(cell),
        "label": cell.label,
        "surprise": cell.verdict in SURPRISES and cell.verdict,
        "attempts": cell.flaky and cell.summary,
        "starts": cell.starts and reruns.explain(*cell.starts),
        "message": texts.number(
            message[:_MESSAGE_LENGTH] + ("..." if len(message) > _MESSAGE_LENGTH else "")
        ),
        "signature": texts.number(cell.row["signature"]),
        "weak": fails and cell.row["signature_weak"],
        "note": cell.known and texts.number(cell.known.note),
        "values": fails and got_and_right(cell, row),
    }


def _comparison(cells: Sequence[Cell], texts: _Texts) -> tuple[dict[Column, int], dict[str, Any]]:
    """Each cell's standing, by number, and what `diff` says of each "OLD,NEW" pair of numbers."""
    numbers: dict[diff.Standing, int] = {}
    standings = {c.column: numbers.setdefault(diff.Standing.of(c), len(numbers)) for c in cells}
    changes = {}
    for _, own in groupby(cells, lambda cell: cell.column.framework):
        used = {standings[cell.column] for cell in own}
        for old, new in product((s for s, number in numbers.items() if number in used), repeat=2):
            kind, reason = diff.weigh(old, new)
            if kind:
                changes[f"{numbers[old]},{numbers[new]}"] = [kind, texts.number(reason)]
    return standings, changes


def _columns(report: Report, scored: dict[Column, scores.Score]) -> list[dict[str, Any]]:
    """A `key` is for URLs, so it rests on nothing that a rebuild with more rows would change."""
    newest, jobs = scores.newest(scored), diff.by_column(report)
    columns = []
    for column, score in scored.items():
        release = f"{column.framework}-{column.framework_version or 'absent'}"
        exact = f"{release}_{column.env_id}_{column.bridge}"
        version = version_order(column.framework_version)
        older = {c: own for c, own in jobs.items() if version_order(c.framework_version) < version}
        previous = diff.partner(column, jobs[column], older)
        columns.append(
            {
                "key": exact if column.is_numbered else release,
                "aliases": [exact, release],
                "framework": column.framework,
                "version": column.framework_version,
                "heading": column.heading,
                "note": environment_note(report, column),
                "newest": column in newest,
                "previous": previous and report.columns.index(previous),
                "packages": previous and package_changes(previous, column),
                "ran": score.ran,
                "most": score.most,
                "partial": score.is_partial,
                "failing": len(score.failing),
                "intended": score.kinds[INTENDED],
            }
        )
    return columns


def _operations(histories: Mapping[str, Mapping[str, grid.History]]) -> list[dict[str, Any]]:
    def brief(cell: Cell) -> dict[str, Any]:
        return {"outcome": cell.outcome, "fails": cell.outcome in FAILURES, "label": cell.label}

    def described(history: grid.History) -> dict[str, Any]:
        return {
            "releases": [brief(c) | {"version": v} for v, c in history.releases.items()],
            "stretches": list(map(vars, history.stretches)),
            "cases": len(history.latest),
            "failing": sum(cell.outcome in FAILURES for cell in history.latest),
        }

    return [
        {
            "name": name,
            "spellings": [name, *(other for other, own in SPELLINGS.items() if own == name)],
            "frameworks": {framework: described(each) for framework, each in own.items()},
        }
        for name, own in histories.items()
    ]


def _search(report: Report, ids: list[str]) -> dict[str, Any]:
    index = index_of(report, report.cases_run.values(), ids)
    return {
        "ids": index.ids,
        # A case's number, its weight, the next case's number, and so on.
        "weights": [
            [t, *(x for pair in w.items() for x in pair)] for t, w in index.weights.items()
        ],
        "synonyms": list(terms.SYNONYMS.items()),
        "filler": sorted(terms.FILLER),
        "patterns": terms.PATTERNS,
        "long": terms.LONG,
        "fractions": ranking.FRACTIONS,
    }
