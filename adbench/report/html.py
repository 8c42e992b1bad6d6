"""The report as one page, which needs nothing else to work."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import jinja2
import numpy as np

from adbench import __version__
from adbench.cases.case import Case
from adbench.frameworks.lowering import Unsupported
from adbench.frameworks.registry import frameworks
from adbench.outcome import SURPRISES, Outcome
from adbench.report import notes, plots, scores
from adbench.report.model import Cell, Report
from adbench.report.values import side_by_side
from adbench.results import reruns
from adbench.results.row import Row
from adbench.terminal import printable

HISTORY_LENGTH = 30
_TEXT_LENGTH = 6000


@dataclass(frozen=True)
class Section:
    """All that the page says of one case."""

    id: str
    case: Case | None
    variants: dict[str, list[Cell]]
    code: list[tuple[str, str]]
    history: list[Row]


def as_html(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("adbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["clipped"] = _clipped
    environment.tests["web_address"] = lambda url: str(url).startswith(("https://", "http://"))
    results = report.results
    rows = results.fetch([cell.position for cell in report.cells], ["points"])
    logged = [cell.position for cell in report.cells if cell.outcome is not Outcome.PASS]
    return environment.get_template("page.html").render(
        report=report,
        version=__version__,
        sections={section.id: section for section in _sections(report)},
        logs={position: row["log"] for position, row in results.fetch(logged, ["log"]).items()},
        plots_of=lambda cells: plots.plots_of(cells, rows),
        frame=plots,
        values=side_by_side(report),
        scores=scores.scores(report),
        caveat=scores.CAVEAT,
        notes=notes,
        explain=reruns.explain,
        SURPRISES=SURPRISES,
    )


def _clipped(text: str) -> str:
    if len(text) > _TEXT_LENGTH:
        text = f"{text[: _TEXT_LENGTH // 2]}\n[...]\n{text[-_TEXT_LENGTH // 2 :]}"
    return printable(text)


def _sections(report: Report) -> Iterator[Section]:
    grouped: dict[str, dict[str, list[Cell]]] = {}
    for cell in report.cells:
        grouped.setdefault(cell.key[0], {}).setdefault(cell.key[1], []).append(cell)
    histories = _histories(report)
    for case_id, variants in grouped.items():
        case = report.library.case(case_id)
        yield Section(case_id, case, variants, _code(case) if case else [], histories[case_id])


def _code(case: Case) -> list[tuple[str, str]]:
    listings = {case.path.name: case.path.read_text(encoding="utf-8-sig")}
    for variant in case.variants.values():
        for framework, code in variant.code.items():
            if variant.once:
                with suppress(Unsupported):
                    source = frameworks()[framework].lower(variant.once.plan)
                    listings[f"generated for {framework} ({variant.name})"] = source.text
            else:
                listings[code.path.name] = code.text
    return list(listings.items())


def _histories(report: Report) -> dict[str, list[Row]]:
    """Each case's latest rows, newest first."""
    results = report.results
    cases = results.codes("case_id")[results.positions]
    times = results.index["started_at"].to_numpy()[results.positions]
    order = np.lexsort([times, cases])[::-1]
    groups = np.split(results.positions[order], np.flatnonzero(np.diff(cases[order])) + 1)
    latest = results.index.take(np.concatenate([group[:HISTORY_LENGTH] for group in groups]))
    histories: dict[str, list[Row]] = {}
    for row in latest.to_pylist():
        histories.setdefault(row["case_id"], []).append(row)
    return histories
