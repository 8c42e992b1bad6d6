"""`adbench search`: the cases that fit a query, and where each fails."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from rich.console import Console

from adbench.cases.case import Case
from adbench.catalogue.operations import operations_of
from adbench.catalogue.pasted_failures import Likeness, Pasted
from adbench.catalogue.ranking import Index
from adbench.catalogue.terms import terms
from adbench.outcome import FAILURES
from adbench.report import scores, unrun
from adbench.report.model import Cell, Column, Report
from adbench.report.scores import Score
from adbench.terminal import paragraph

_SHOWN, _LOOSE_SHOWN = 10, 3
_TOPIC_TERMS = 2
NO_FIT = "No case really fits. These only share some words with it, and are probably unrelated."
_REMARKS = {
    Likeness.SIGNATURE: "Its failure has the same signature as yours",
    Likeness.MESSAGE: "Only its message is like yours, so the cause may be unrelated",
}


@dataclass(frozen=True)
class Hit:
    case: Case
    fails_on: list[str]
    likeness: Likeness
    # False if it has only some of the query's words, or the words of a failure that is not its own.
    fits: bool
    # It was not run in the environment asked about, but its known failures cover that.
    presumed: bool = False

    def facts(self) -> dict[str, object]:
        case = self.case
        named = {"id": case.id, "title": case.title, "source": case.source, "label": case.label}
        where = {"fails_on": self.fails_on, "presumed": self.presumed}
        match = {"match": self.likeness.name.lower(), "fits": self.fits}
        return {**named, "operations": operations_of(case), **where, **match}


def index_of(report: Report, cases: Collection[Case], others: Iterable[str] = ()) -> Index:
    """The index behind both the command's search and the page's."""
    samples = _distinct_failures(report)
    # The page holds every indexed word, but shows only part of a log. So only public logs count.
    public = {case.id for case in cases if case.is_in_corpus}
    logs = report.results.fetch([c.position for c in samples if c.key[0] in public], ["log"])
    return Index(cases, (cell.row | logs.get(cell.position, {}) for cell in samples), others)


def _distinct_failures(report: Report) -> list[Cell]:
    """Releases repeat each other, so the newest speaks for all that share its signature."""
    failing = (cell for cell in report.cells if cell.outcome in FAILURES)
    return list({(cell.key[0], cell.row["signature"]): cell for cell in failing}.values())


def _matches(report: Report, cases: Sequence[Case], query: str) -> dict[str, tuple[Likeness, bool]]:
    """Each case's likeness and whether it fits, the best first."""
    pasted, index = Pasted(query), index_of(report, cases)
    alike = pasted.likenesses(cell.row for cell in _distinct_failures(report))
    ranked = index.search(pasted.gist)
    # "Segmentation fault" alone is a topic, where a longer text is one particular failure.
    is_failure = pasted.tells_of_failure and len(terms(pasted.gist).main) > _TOPIC_TERMS
    ids = sorted(dict.fromkeys([*ranked, *alike]), key=lambda name: -alike.get(name, 0))
    return {
        name: (alike[name], True)
        if name in alike
        else (Likeness.WORDS, not is_failure and index.describes(name, pasted.gist))
        for name in ids
    }


def search(report: Report, cases: Sequence[Case], query: str, specs: Sequence[str]) -> list[Hit]:
    """An empty query fits every case."""
    by_id, scored = {case.id: case for case in cases}, scores.scores(report)
    everything = dict.fromkeys(by_id, (Likeness.WORDS, True))
    matches = _matches(report, cases, query) if query.strip() else everything
    columns, versions = unrun.environments_named(specs, report)
    hits = []
    for case in (by_id[name] for name in matches if name in by_id):
        cells = [cell for column in columns if (cell := scored[column].cases.get(case.id))]
        known = (p.known for installed in versions for p in installed.failures_of(case))
        presumed = not cells and any(failure.certain for failure in known)
        if not specs or presumed or any(cell.outcome in FAILURES for cell in cells):
            hits.append(Hit(case, _failing_releases(case, scored), *matches[case.id], presumed))
    return hits


def _failing_releases(case: Case, scored: dict[Column, Score]) -> list[str]:
    cells = (score.cases.get(case.id) for score in scored.values())
    return [cell.column.name for cell in cells if cell and cell.outcome in FAILURES]


def print_hits(hits: Sequence[Hit], report: Report, out: Console, *, ranked: bool) -> None:
    scored = scores.scores(report)
    fitting = [hit for hit in hits if hit.fits]
    shown = (fitting[:_SHOWN] if ranked else fitting) or hits[:_LOOSE_SHOWN]
    if not fitting:
        paragraph(out, NO_FIT, style="bold")
        out.print()
    for hit in shown:
        paragraph(out, hit.case.id, style="bold")
        paragraph(out, hit.case.title, 2)
        where = "; ".join(scores.where_it_fails(hit.case.id, scored))
        paragraph(out, f"Fails on {where}" if where else "No row shows it failing", 2, "yellow")
        if hit.likeness:
            paragraph(out, _REMARKS[hit.likeness], 2)
        if hit.presumed:
            paragraph(out, "Not run on your release, but its known failures include it", 2, "dim")
    out.print()
    more = f"{len(hits) - len(shown)} more are in --format json. " if len(hits) > len(shown) else ""
    paragraph(out, f"{more}`adbench info CASE` tells more of one.")
