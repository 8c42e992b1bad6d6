"""How each case stands in each environment, how grave that is, and the counts that follow."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from adbench.cases.case import DEFAULT_VARIANT, Case
from adbench.cases.schema import INTENDED, LABELS
from adbench.outcome import FAILURES, UNDECIDED, Outcome
from adbench.report.model import BY_GRAVITY, Cell, Column, Report

UNLABELLED = "unlabelled"
KINDS = (UNLABELLED, *LABELS)
CAVEAT = "The cases were chosen because they fail, so the counts rank no framework."


def kind(cell: Cell) -> str:
    return cell.label or UNLABELLED


def gravity(cell: Cell) -> tuple[int, int]:
    return gravity_of(cell.label, cell.outcome)


def gravity_of(label: str | None, outcome: Outcome) -> tuple[int, int]:
    """Sorts failures with the gravest first: by their label, and then by their outcome."""
    return KINDS.index(label or UNLABELLED), BY_GRAVITY.index(outcome)


def is_failing(cell: Cell) -> bool:
    """Intended behaviour is not."""
    return cell.outcome in FAILURES and cell.label != INTENDED


@dataclass(frozen=True)
class Score:
    """One environment."""

    # For each case, the variant that speaks for it.
    cases: dict[str, Cell]
    ran: int
    # The most cases that any release of its framework ran.
    most: int

    @property
    def is_partial(self) -> bool:
        return 2 * self.ran < self.most

    @property
    def kinds(self) -> Counter[str]:
        return Counter(kind(cell) for cell in self.cases.values() if cell.outcome in FAILURES)

    @property
    def failing(self) -> list[Cell]:
        """The gravest first."""
        return sorted(filter(is_failing, self.cases.values()), key=gravity)


def scores(report: Report) -> dict[Column, Score]:
    grouped: dict[Column, dict[str, list[Cell]]] = {column: {} for column in report.columns}
    for cell in report.cells:
        grouped[cell.column].setdefault(cell.key[0], []).append(cell)
    standing = {
        column: {name: _speaker(cells, report.library.case(name)) for name, cells in cases.items()}
        for column, cases in grouped.items()
    }
    ran = {
        column: sum(cell.outcome not in UNDECIDED for cell in cases.values())
        for column, cases in standing.items()
    }
    most = {f: max(n for c, n in ran.items() if c.framework == f) for f in report.frameworks}
    return {c: Score(cases, ran[c], most[c.framework]) for c, cases in standing.items()}


def _speaker(cells: Sequence[Cell], case: Case | None) -> Cell:
    """The gravest failure. A control's pass cannot stand in for a variant that was not checked."""
    if failures := [cell for cell in cells if cell.outcome in FAILURES]:
        return min(failures, key=gravity)
    suspects = {name for name, v in case.variants.items() if v.known} if case else set()
    telling = [cell for cell in cells if cell.row["variant"] in (suspects or {DEFAULT_VARIANT})]
    return (telling or cells)[0]


def newest(scored: dict[Column, Score]) -> list[Column]:
    """Each framework's newest release. Of its environments, the one that ran the most."""
    last = {c.framework: c.framework_version for c in scored}
    fullest = sorted(scored, key=lambda column: scored[column].ran)
    chosen = {c.framework: c for c in fullest if c.framework_version == last[c.framework]}
    return [chosen[framework] for framework in last]


def where_it_fails(case_id: str, scored: dict[Column, Score]) -> list[str]:
    """For each framework in which it fails, such as "jax 0.4.20 to 0.5.2 (passes on 0.6.2)"."""
    cells = (score.cases.get(case_id) for score in scored.values())
    decided = [cell for cell in cells if cell and cell.outcome not in UNDECIDED]
    found = []
    for framework, own in groupby(decided, key=lambda cell: cell.column.framework):
        runs = [(ok, list(run)) for ok, run in groupby(own, lambda c: c.outcome is Outcome.PASS)]
        if spans := [span(run) for ok, run in runs if not ok]:
            remarks = (
                ["as intended"] if not any(is_failing(c) for _, run in runs for c in run) else []
            )
            remarks += [f"passes on {span(runs[-1][1])}"] * runs[-1][0]
            aside = f" ({', '.join(remarks)})" if remarks else ""
            found.append(f"{framework} {' and '.join(spans)}{aside}")
    return found


def span(cells: Sequence[Cell]) -> str:
    """The releases of these cells, which are neighbours."""
    ends = (cell.column.framework_version or "absent" for cell in (cells[0], cells[-1]))
    return " to ".join(dict.fromkeys(ends))
