"""How many cases fail in each environment, and of what kind the failures are."""

from collections import Counter
from dataclasses import dataclass

from adbench.cases.schema import INTENDED, LABELS
from adbench.outcome import FAILURES, UNDECIDED
from adbench.report.model import Column, Report

UNLABELLED = "unlabelled"
KINDS = (UNLABELLED, *LABELS)
CAVEAT = (
    "The cases were chosen because they fail somewhere, so this is no measure of a framework's "
    "quality. Intended behaviour is not counted as failing. The corpus is model-labelled."
)


@dataclass(frozen=True)
class Score:
    ran: int
    # Each case counts once, by the gravest of its variants' failures.
    kinds: Counter[str]

    @property
    def failed(self) -> int:
        return self.kinds.total() - self.kinds[INTENDED]

    @property
    def breakdown(self) -> str:
        counts = [f"{self.kinds[k]} {k.replace('_', ' ')}" for k in KINDS[:-1] if self.kinds[k]]
        intended = f"{self.kinds[INTENDED]} more as intended" * bool(self.kinds[INTENDED])
        return "; ".join(filter(None, [", ".join(counts), intended]))


def scores(report: Report) -> dict[Column, Score]:
    cases: dict[Column, dict[str, list[str]]] = {column: {} for column in report.columns}
    for cell in report.cells:
        if cell.outcome not in UNDECIDED:
            kinds = cases[cell.column].setdefault(cell.key[0], [])
            kinds += [cell.label or UNLABELLED] * (cell.outcome in FAILURES)
    return {
        column: Score(len(ran), Counter(min(k, key=KINDS.index) for k in ran.values() if k))
        for column, ran in cases.items()
    }
