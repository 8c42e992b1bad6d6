"""Run every selected case in every environment, and record a row for each attempt."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

from adbench.cases.case import Case
from adbench.engine import planning, resuming
from adbench.engine.job import Job, Options
from adbench.engine.runner import Runner
from adbench.engine.threads import run_parallel
from adbench.environments.environment import Environment
from adbench.errors import HarnessError
from adbench.frameworks.interface import Preparation
from adbench.frameworks.targets import Target
from adbench.outcome import Outcome
from adbench.results import dataset
from adbench.results.reader import Positions, Results
from adbench.results.row import Row

# Takes the numbers of jobs left and planned, and gives a function that shows each row.
Progress = Callable[[int, int], AbstractContextManager[Callable[[Row], None]]]


@dataclass
class Sweep:
    runner: Runner
    cases: Sequence[Case]
    folder: Path
    options: Options
    workers: int
    repeat: int = 1
    repeat_failures: int = 1
    resume: bool = False
    environments: list[Environment] = field(default_factory=list)
    # Why each environment that is missing could not be used.
    unusable: list[str] = field(default_factory=list)
    # The name of each file written, and the case of each `broken` row.
    written: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.options = replace(self.options, repeated=self.repeat > 1)

    def prepare(self, targets: Sequence[Target], preparation: Preparation) -> None:
        """An environment that cannot be prepared does not stop the others."""

        def prestart(early: Environment) -> None:
            self.runner.prestart(planning.plan(self.cases, [early], self.options))

        for target in targets:
            found = self.runner.environment(target, replace(preparation, on_launchable=prestart))
            if isinstance(found, HarnessError):
                self.unusable.append(f"environment {target.spec.label}: {found}")
                preparation.say(f"Cannot use {target.spec.label}; the reason follows at the end")
            elif all(found.id != other.id for other in self.environments):
                self.environments.append(found)

    def run(self, progress: Progress) -> None:
        self._finish(lambda: self._plan(self.repeat), progress)
        if self.repeat_failures > self.repeat:
            failed = resuming.failed(self._results())
            again = [
                replace(
                    job,
                    attempt=attempt,
                    options=replace(job.options, repeated=True),
                    # So that no failure is known from forks alone.
                    starts_fresh=attempt == self.repeat_failures,
                )
                for job in self._plan(1)
                if resuming.key_of(job) in failed
                for attempt in range(self.repeat + 1, self.repeat_failures + 1)
            ]
            self._finish(lambda: again, progress)

    def rows(self) -> tuple[Results, Positions | None]:
        """This sweep's rows. After resuming, they include those that earlier runs made."""
        results, most = self._results(), max(self.repeat, self.repeat_failures)
        return results, resuming.rows_of(results, self._plan(most)) if self.resume else None

    def _plan(self, repeat: int) -> Iterator[Job]:
        return planning.plan(self.cases, self.environments, self.options, repeat)

    def _results(self) -> Results:
        return Results(self.folder, names=None if self.resume else self.written)

    def _finish(self, plan: Callable[[], Iterable[Job]], progress: Progress) -> None:
        """The plan is made once to count and once to run, so that it is never held in memory."""
        planned = left = 0
        for job in plan():
            planned, left = planned + 1, left + (not self.runner.is_done(job))
        with progress(left, planned) as show:

            def perform(job: Job, cancel: threading.Event) -> None:
                row = self.runner.execute(job, cancel)
                self.written.append(dataset.append(self.folder, [row]).name)
                if row["outcome"] == Outcome.BROKEN:
                    self.broken.append(job.case.id)
                show(row)

            jobs = (job for job in plan() if not self.runner.is_done(job))
            run_parallel(jobs, min(self.workers, left), perform)
