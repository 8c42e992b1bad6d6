"""A hunt in a library: record its calls, try each in rounds, and confirm the alarms."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from adbench.errors import UsageError
from adbench.hunt.calls.coverage import Coverage
from adbench.hunt.calls.errands import Errands
from adbench.hunt.calls.findings import cause_of, confirmed
from adbench.hunt.calls.recordings import Recording
from adbench.hunt.calls.rounds import Round
from adbench.hunt.calls.target import Target
from adbench.hunt.confirming import Confirmation
from adbench.hunt.running import Hunt, Task
from adbench.outcome import Outcome
from adbench.process.observation import Event
from adbench.process.supervisor import job_folder

# Recording stops at this share of the budget.
_RECORDING_SHARE = 0.4


@dataclass
class LibraryHunt(Hunt):
    target: Target
    coverage: Coverage = field(default_factory=Coverage, init=False)
    has_had_first_round: bool = field(default=False, init=False)

    def stages(self, began: float, budget_s: float) -> Iterator[Iterable[Task]]:
        each = (
            Errands(
                self.target, x, self.servers, self.ledger, self.held.enter_context(job_folder())
            )
            for x in self.environments
        )
        sources = [Recording(errands, self.scope, self.coverage, self.say) for errands in each]
        yield self._recordings(sources, began + _RECORDING_SHARE * budget_s)
        if self.scope.only and self.scope.is_whole and not self.coverage.public:
            name = min(self.scope.only)
            raise UsageError(f"--only: {self.target.name} has no public function {name!r}")
        count = sum(len(calls) for source in sources for calls in source.calls().values())
        self.say(f"Recorded {count:,} calls in {time.monotonic() - began:.0f} s.")
        rounds = [*zip(*(source.rounds for source in sources), strict=True)]
        yield self._round(1, rounds, sources)
        self.has_had_first_round = True
        self.say(f"The first round ended after {time.monotonic() - began:.0f} s.")
        yield (task for n in range(2, len(rounds) + 1) for task in self._round(n, rounds, sources))

    def finish(self, *, is_strict: bool) -> None:
        name = self.target.name
        if not self.coverage.public:
            return
        self.ledger.record.coverage[name] = self.coverage.facts()
        self.ledger.count()
        for line in "", *self.coverage.lines():
            self.say(line)
        if not (self.coverage.checked or self.ledger.new) and self.scope.is_whole:
            self.faults.append(
                f"no call of {name} was checked; name its tests with --tests, and see that the "
                "environment is of its framework, as in --env FRAMEWORK:PATH"
            )
        elif is_strict and not self.has_had_first_round:
            self.faults.append("the hunt ended before every function was checked; raise --budget")

    def _recordings(self, sources: Sequence[Recording], until: float) -> Iterator[Task]:
        parts = [(source, part) for part in sources[0].parts(self.workers) for source in sources]
        for number, (source, part) in enumerate(parts):
            # Tests could take all the time, so each gets its share of what is left.
            share = self.workers / (len(parts) - number) if part["task"] == "tests" else 1
            now = time.monotonic()
            yield partial(source.record, part, now + (until - now) * min(share, 1))

    def _round(
        self, number: int, rounds: Sequence[Sequence[Round]], sources: Sequence[Recording]
    ) -> Iterator[Task]:
        for source, now in zip(sources, rounds[number - 1], strict=True):
            slow = self.coverage.too_slow
            each = (now.trials(x) for name, x in source.calls().items() if name not in slow)
            trials = [trial for layer in zip_longest(*each) for trial in layer if trial]
            size = min(now.together, -(-len(trials) // self.workers) or 1)
            for done in range(0, len(trials), size):
                where = (
                    f"Round {number} of {len(rounds)} ({now.name}), {done + 1:,} of {len(trials):,}"
                )
                self.tell_progress(where, is_due=not done)
                yield partial(self._try, source, now, trials[done : done + size])

    def _try(
        self, source: Recording, now: Round, trials: Sequence[Any], cancel: threading.Event
    ) -> None:
        named = {str(number): trial for number, trial in enumerate(trials)}
        wanted = {"task": "trials", "limit_s": now.limit_s, "is_narrated": False, "seed": self.seed}
        wanted |= {"trials": named, "origins": [x.origin for x in self.ledger.record.findings]}
        variables, alarms = now.variables, list[Event]()
        for report in source.errands.reports(wanted, cancel, variables):
            self.coverage.take(report)
            match report:
                case {"checks": checks}:
                    self.ledger.count(1, checks)
                case {"alarm": alarm}:
                    alarms.append(alarm)
                case {"slow": name}:
                    function = named[name][0]["function"]
                    self.coverage.too_slow.setdefault(function, now.name)
                    self.coverage.reasons[function] = "it is too slow"
                case {"failed": name, "reason": reason}:
                    self.coverage.reasons[named[name][0]["function"]] = reason
                case {"crashed": name}:
                    self.coverage.reasons[named[name][0]["function"]] = "it crashed"
                    again = wanted | {"trials": {name: named[name]}, "is_narrated": True}
                    alarms += _crash(source.errands.reports(again, cancel, variables))
            if alarms and report.keys() & {"ended", "slow", "crashed"}:
                self._follow_up(source, [x | {"variables": variables} for x in alarms], cancel)
                alarms = []

    def _follow_up(
        self, source: Recording, alarms: Sequence[Event], cancel: threading.Event
    ) -> None:
        """The last of each origin has the least data, and the first is as it was found."""
        environment = source.errands.environment

        def preamble(folder: Path) -> str:
            return self.target.path_lines(folder) if source.is_local else ""

        for origin in dict.fromkeys(alarm["origin"] for alarm in alarms):
            first, *rest = (alarm for alarm in alarms if alarm["origin"] == origin)
            rest = [alarm for alarm in rest if alarm["inputs"] == first["inputs"]]
            for alarm in *rest[-1:], first:
                if self.ledger.explains(cause_of(alarm, environment.framework)):
                    break
                confirmation = Confirmation(
                    environment, self.peers_of(environment), self.servers, cancel
                )
                found = confirmed(alarm, preamble, confirmation)
                self.ledger.count(framework_s=confirmation.cpu_s)
                code = preamble(self.ledger.folder / "case") + alarm["code"]
                if found and (entry := self.ledger.add(*found, code)):
                    self.say(f"Found on {environment.name}: {entry.title}")


def _crash(reports: Iterable[Event]) -> list[Event]:
    """If the trial crashed again: the input that was being tried, and the rule that was running."""
    last, rule = None, ""
    for report in reports:
        match report:
            case {"trying": last}:
                rule = ""
            case {"rule": rule}:
                pass
            case {"crashed": _} if last:
                origin = f"the rule of {rule}" if rule else last["function"]
                whose = {"origin": origin, "is_frameworks": bool(rule) or None, "is_pieced": False}
                return [last | whose | {"outcome": Outcome.CRASH, "kind": ""}]
    return []
