"""Which of a target's public functions were checked, and why the others were not."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from adbench.process.observation import Event

_MOST_NAMED = 8
_HEADINGS = {
    "checked": "Checked",
    "cut_short": "Of those, too slow to finish all rounds",
    "not_checked": "Called, but not checked",
    "never_called": "Never called",
}


class Coverage:
    """A class counts as one function, which any of its methods stands for."""

    def __init__(self) -> None:
        self.public: set[str] = set()
        self.checked: set[str] = set()
        # For each that was called: why it is not checked, if it is not.
        self.reasons: dict[str, str] = {}
        # For each that passed a time limit: the round in which it did, which was its last.
        self.too_slow: dict[str, str] = {}
        # By mode or setting, the functions that refused it.
        self._refusing: dict[str, set[str]] = defaultdict(set)

    def take(self, report: Event) -> None:
        match report:
            case {"checked": name}:
                self.checked.add(name)
            case {"call": {"function": name}}:
                self.reasons[name] = "the budget did not reach it"
            case {"unusable": name, "reason": reason}:
                self.reasons.setdefault(name, reason)
            case {"refused": name, "way": way, "reason": reason}:
                self._refusing[way or "reverse"].add(name)
                self.reasons |= {} if way else {name: reason}

    def facts(self) -> dict[str, Any]:
        def with_classes(names: set[str]) -> set[str]:
            return names | {name.rpartition(".")[0] for name in names}

        unchecked = self.reasons.keys() - self.checked
        return {
            "checked": sorted(self.checked),
            "cut_short": {x: at for x, at in sorted(self.too_slow.items()) if x in self.checked},
            "not_checked": {name: self.reasons[name] for name in sorted(unchecked)},
            "never_called": sorted(self.public - with_classes({*self.reasons})),
            "not_offered": {way: len(names) for way, names in sorted(self._refusing.items())},
        }

    def lines(self) -> Iterator[str]:
        facts = self.facts()
        for key, words in _HEADINGS.items():
            names = [*facts[key]]
            some = ", ".join(names[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
            if names:
                yield f"{words}: {len(names)} ({some})"
        if counts := facts["not_offered"]:
            yield "Not offered, and so no finding: " + ", ".join(
                f"{way} by {n}" for way, n in counts.items()
            )
