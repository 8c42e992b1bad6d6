"""`adbench run`."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from rich.console import Console

from adbench import dataset, planning, resuming, terminal
from adbench.cases import library
from adbench.cases.discovery import find_cases
from adbench.environments.environment import Environment
from adbench.errors import HarnessError
from adbench.execution import execute
from adbench.job import Job, Options
from adbench.outcome import Outcome, Verdict
from adbench.parents import Parents
from adbench.progress import showing_progress
from adbench.reading import Results
from adbench.report.model import build_report
from adbench.report.table import print_surprises
from adbench.runners.protocol import Preparation
from adbench.sweep import new_run_id, sweep


@dataclass
class _Run:
    out: Console
    folder: Path
    workers: int
    parents: Parents | None
    id: str = field(default_factory=new_run_id)
    written: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)

    def finish(self, plan: Callable[[], Iterable[Job]], done: Mapping[resuming.Key, bool]) -> None:
        """The plan is made twice, and never kept, so that its length costs no memory."""
        planned = left = 0
        for job in plan():
            planned, left = planned + 1, left + (not resuming.is_done(job, done))
        if done and planned:
            self.out.print(f"Jobs left to run: {left} of {planned}")
        with showing_progress(self.out, left) as show:

            def perform(job: Job, cancel: threading.Event) -> None:
                row = execute(job, self.id, cancel, self.parents)
                self.written.append(dataset.append(self.folder, [row]).name)
                if row["outcome"] == Outcome.BROKEN:
                    self.broken.append(job.case.id)
                show(row)

            jobs = (job for job in plan() if not resuming.is_done(job, done))
            sweep(jobs, min(self.workers, left), perform)

    def results(self, *, with_earlier: bool) -> Results:
        return Results(self.folder, names=None if with_earlier else self.written)


def run(
    arguments: Sequence[str],
    *,
    variants: Sequence[str],
    specs: Sequence[str],
    folder: Path,
    options: Options,
    workers: int,
    repeat: int,
    repeat_failures: int,
    resume: bool,
    fresh: bool,
    shard: str | None,
    strict: bool,
    julia_bridge: str,
) -> int:
    out, began = terminal.console(), time.monotonic()
    preparation = Preparation(lambda text: out.print(text, soft_wrap=True), julia_bridge)
    cases = planning.select_variants(find_cases(arguments), variants)
    targets = planning.choose_targets(cases, specs, preparation)
    cases = planning.select_shard(cases, planning.parse_shard(shard))
    if not cases:
        out.print("No job falls in this shard.")
    dataset.create(folder)
    with Parents() as parents:

        def foresee(environment: Environment) -> None:
            parents.foresee(() if fresh else planning.plan(cases, [environment], options))

        environments, faults = planning.prepare_all(targets, replace(preparation, foresee=foresee))
        library.remember(folder, cases)
        done = resuming.recorded(Results(folder)) if resume else {}
        plan = partial(planning.plan, cases, environments, options)
        this = _Run(out, folder, workers, None if fresh else parents)
        try:
            this.finish(partial(plan, repeat), done)
            if repeat_failures > repeat:
                failed = resuming.failed(this.results(with_earlier=resume))
                again = [
                    replace(job, attempt=attempt)
                    for job in plan(1)
                    if resuming.key_of(job) in failed
                    for attempt in range(repeat + 1, repeat_failures + 1)
                ]
                this.finish(lambda: again, done)
        except KeyboardInterrupt:
            out.print(f"Stopped. Rows kept: {len(this.written)}. Add --resume to go on.")
            raise

    results = this.results(with_earlier=resume)
    # A resumed sweep answers for all its jobs, whichever run made their rows.
    among = resuming.rows_of(results, plan(max(repeat, repeat_failures))) if resume else None
    report = build_report(results, library.Library(cases), among)
    if report.cells:
        out.print()
        print_surprises(report, out)
        terminal.paragraph(
            out, f"{report.tally}, in {time.monotonic() - began:.0f} s", style="bold"
        )
    if this.written:
        out.print(terminal.printable(f"Run {this.id} is in {folder}"), soft_wrap=True)
    if this.broken:
        faults.append(
            f"{len(this.broken)} of {len(this.written)} jobs were `broken`, which says nothing "
            "of a framework"
        )
    if faults:
        raise HarnessError("\n".join(faults))
    failing = {Verdict.UNEXPECTED, Verdict.CHANGED}
    failing |= {Verdict.FIXED, Verdict.FLAKY} if strict else set()
    return int(any(cell.verdict in failing for cell in report.cells))
