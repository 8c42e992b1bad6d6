"""A hunt: sweep each operation round by round, and turn the alarms into findings."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, groupby

from adbench.engine.threads import run_parallel
from adbench.environments.environment import Environment
from adbench.frameworks.registry import frameworks
from adbench.hunt.alarms import Alarm, alarms_of, decided_points
from adbench.hunt.confirming import ANY_GRADIENT, Confirmer, job_for
from adbench.hunt.ledger import Ledger
from adbench.hunt.probes import ROUNDS, probes_of
from adbench.hunt.series import Trial, run_trials
from adbench.process.fork_server import ForkServers

Task = Callable[[threading.Event], None]

# Slight alarms wait until this many rounds are done, or this share of the budget is spent.
_MAIN_ROUNDS = 3
_SWEEPING_SHARE = 0.8
# How many alarms of one kind are tried alone, before the kind is given up for this round.
_MOST_TRIES = 2
_PROGRESS_S = 15
# This many operations share a process, whose start costs as much as several programs.
_TOGETHER = 8


@dataclass
class Hunt:
    environments: Sequence[Environment]
    operations: Sequence[str]
    ledger: Ledger
    seed: int
    say: Callable[[str], None]
    faults: list[str] = field(default_factory=list)
    _servers: ForkServers = field(default_factory=ForkServers)
    _slight: list[Task] = field(default_factory=list)

    def run(self, budget_s: float, workers: int) -> bool:
        """False if the budget ended it."""
        began = time.monotonic()
        with closing(self._servers):
            try:
                with suppress(TimeoutError):
                    for tasks in self._stages(began + _SWEEPING_SHARE * budget_s):
                        run_parallel(tasks, workers, _perform, began + budget_s)
                    return True
                return False
            finally:
                self.ledger.count(own_s=time.process_time())

    def _stages(self, hurry_at: float) -> Iterator[Iterator[Task]]:
        for number in range(len(ROUNDS)):
            yield self._round(number, hurry_at)
            if number + 1 >= _MAIN_ROUNDS:
                yield self._waiting()

    def _waiting(self) -> Iterator[Task]:
        while self._slight:
            yield self._slight.pop(0)

    def _round(self, number: int, hurry_at: float) -> Iterator[Task]:
        next_line = 0.0
        for done in range(0, len(self.operations), _TOGETHER):
            if (now := time.monotonic()) > next_line:
                next_line, record = now + _PROGRESS_S, self.ledger.record
                self.say(
                    f"Round {number + 1} of {len(ROUNDS)}, operation {done + 1} of "
                    f"{len(self.operations)}: {record.programs:,} programs, "
                    f"{record.checks:,} checks"
                )
            if now > hurry_at:
                yield from self._waiting()
            some = self.operations[done : done + _TOGETHER]
            yield from (partial(self._sweep, e, some, number) for e in self.environments)

    def _sweep(
        self,
        environment: Environment,
        operations: Sequence[str],
        number: int,
        cancel: threading.Event,
    ) -> None:
        framework, tried = frameworks()[environment.framework], []
        probes = partial(
            probes_of, round_number=number, seed=self.seed, jit=framework.hunts_under_jit
        )
        for probe in chain.from_iterable(map(probes, operations)):
            job = job_for(probe.at(probe.points[0].inputs), environment)
            assert job.variant.once
            if cancel.is_set() or job.unmet_need():
                continue
            plan = job.variant.once.plan
            try:
                decided = decided_points(probe, plan)
            except Exception as error:
                # A bug of ours must neither end the hunt nor pass unnoticed.
                self.faults.append(f"the reference failed on {probe.example.function}: {error!r}")
                continue
            if decided:
                code = framework.lower(replace(plan, is_reusable=True)).text
                inputs = [list(point.inputs.values()) for point, _ in decided]
                tried.append((probe, decided, Trial(code, inputs)))
        trials = [trial for _, _, trial in tried]
        seconds = run_trials(trials, job_for(ANY_GRADIENT, environment), self._servers, cancel)
        self.ledger.count(len(trials), sum(len(t.results) for t in trials), framework_s=seconds)
        raised = (alarm for one in tried for alarm in alarms_of(*one))
        for _, alarms in groupby(raised, lambda alarm: alarm.operation):
            self._follow_up(environment, list(alarms), cancel)

    def _follow_up(
        self, environment: Environment, alarms: Sequence[Alarm], cancel: threading.Event
    ) -> None:
        # Where the plain value is off, nothing is learnt from its derivative.
        off = [(alarm.probe.dtype, alarm.point) for alarm in alarms if not alarm.order]
        kinds: dict[tuple[bool, bool, str], list[Alarm]] = {}
        for alarm in sorted(alarms, key=lambda alarm: (alarm.point.place, alarm.order)):
            if not alarm.order or (alarm.probe.dtype, alarm.point) not in off:
                kinds.setdefault((alarm.is_slight, alarm.order > 0, alarm.outcome), []).append(
                    alarm
                )
        for (is_slight, *_), alike in sorted(kinds.items(), key=lambda pair: pair[0]):
            confirm = partial(self._confirm, environment, alike[:_MOST_TRIES])
            if is_slight:
                self._slight.append(confirm)
            else:
                confirm(cancel)

    def _confirm(
        self, environment: Environment, alike: Sequence[Alarm], cancel: threading.Event
    ) -> None:
        name = environment.framework
        others = [other for other in self.environments if other.framework == name]
        for alarm in alike:
            if self.ledger.explains(alarm, name):
                return
            confirmer = Confirmer(alarm, environment, others, self._servers, cancel)
            warm = confirmer.simplest()
            is_new = warm and not self.ledger.explains(alarm, name, warm[1]["signature"])
            found = confirmer.confirmed(warm[0]) if warm and is_new else None
            self.ledger.count(framework_s=confirmer.cpu_s)
            if found and (entry := self.ledger.add(alarm, *found)):
                self.say(f"Found on {environment.name}: {entry.title}")
            if warm and not is_new:
                return


def _perform(task: Task, cancel: threading.Event) -> None:
    task(cancel)
