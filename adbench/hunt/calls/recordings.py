"""Collect the calls that a target's examples and tests make, in one environment."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from adbench.hunt.calls.coverage import Coverage
from adbench.hunt.calls.errands import Errands
from adbench.hunt.calls.rounds import Round, rounds_with
from adbench.hunt.scope import Scope
from adbench.process.observation import Event

_EXAMPLE_S, _TEST_S = 10, 20


@dataclass
class Recording:
    errands: Errands
    scope: Scope
    coverage: Coverage
    say: Callable[[str], None]
    # Whether the target is imported from its folder, since the environment lacks it.
    is_local: bool = False
    rounds: list[Round] = field(default_factory=list)
    # By function, and then by their code.
    _calls: dict[str, dict[str, Event]] = field(default_factory=lambda: defaultdict(dict))

    def parts(self, workers: int) -> Iterator[dict[str, Any]]:
        """What workers can be asked for side by side. Tests come last, and may not all be run."""
        target, shares = self.errands.target, [(n, workers) for n in range(workers)]
        for share in [(0, 1)] if target.is_file else shares:
            yield {"task": "examples", "share": share, "limit_s": _EXAMPLE_S}
        for path in target.tests:
            for share in shares if len(target.tests) < workers else [(0, 1)]:
                yield {"task": "tests", "path": str(path), "share": share, "limit_s": _TEST_S}

    def record(self, part: dict[str, Any], until: float, cancel: threading.Event) -> None:
        # `--only` may name a method, of which only the class is listed.
        owners = {f"{self.errands.target.name}.{x}".rpartition(".")[0] for x in self.scope.only}
        for report in self.errands.reports(
            part | {"only": [*self.scope.only]}, cancel, until=until
        ):
            match report:
                case {"public": names, "is_local": is_local}:
                    self.is_local = is_local
                    self.coverage.public |= {x for x in names if self._is_ours(x) or x in owners}
                case {"rounds": own}:
                    self.rounds = rounds_with(**own)
                case {"call": {"function": name} as call} if self._is_ours(name):
                    self._calls[name].setdefault(repr([call["expression"], call["data"]]), call)
                    self.coverage.take(report)
                case {"unusable": name} if self._is_ours(name):
                    self.coverage.take(report)
                case {"failed": name, "reason": reason}:
                    self.say(f"Left out {name}: {reason}")
                case {"slow": name}:
                    self.say(f"Left out {name}: it is too slow")
                case {"crashed": name}:
                    self.say(f"Left out {name}: it crashed")
        if time.monotonic() > until:
            self.say(f"Not all of the {part['task']} may have been run; raise --budget for more.")

    def calls(self) -> dict[str, list[Event]]:
        return {name: _in_order(x.values()) for name, x in sorted(self._calls.items())}

    def _is_ours(self, function: str) -> bool:
        """`--only` may give any run of the dotted name's parts."""
        parts = function.split(".")
        runs = (".".join(parts[a:b]) for a, b in combinations(range(len(parts) + 1), 2))
        return self.scope.wants(runs) and self.scope.owns(function)


def _in_order(calls: Iterable[Event]) -> list[Event]:
    """Small ones first, though not those of one number, which have no ties. Kinds take turns."""
    turns = Counter[str]()

    def cost(call: Event) -> tuple[bool, bool, int]:
        size = sum(text.count(",") for text in call["data"].values())
        turns[call["kind"]] += 1
        return size > 1000, size < 2, turns[call["kind"]]

    return sorted(calls, key=cost)
