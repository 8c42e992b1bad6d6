"""`adbench run`."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from adbench import dataset, planning, resuming, terminal
from adbench.cases import library
from adbench.cases.discovery import find_cases
from adbench.errors import HarnessError
from adbench.job import Options
from adbench.outcome import Outcome, Verdict
from adbench.progress import showing_progress
from adbench.reading import Results
from adbench.report.model import build_report
from adbench.report.table import print_surprises
from adbench.row import Row
from adbench.runners.protocol import Preparation
from adbench.sweep import new_run_id, sweep


def run(
    arguments: Sequence[str],
    *,
    variants: Sequence[str],
    specs: Sequence[str],
    folder: Path,
    options: Options,
    workers: int,
    repeat: int,
    resume: bool,
    shard: str | None,
    strict: bool,
    julia_bridge: str,
) -> int:
    out, began = terminal.console(), time.monotonic()
    preparation = Preparation(lambda text: out.print(text, soft_wrap=True), julia_bridge)
    cases = planning.select_variants(find_cases(arguments), variants)
    targets = planning.choose_targets(cases, specs, preparation)
    cases = planning.select_shard(cases, planning.parse_shard(shard))
    dataset.create(folder)
    environments, faults = planning.prepare_all(targets, preparation)
    library.remember(folder, cases)

    run_id, outcomes = new_run_id(), Counter[str]()
    done = resuming.recorded(Results(folder)) if resume else {}
    planned = partial(planning.plan, cases, environments, options, repeat)
    total = sum(not resuming.is_done(job, done) for job in planned())
    if resume or not total:
        out.print(f"Jobs left to run: {total} of {sum(1 for _ in planned())}")
    with showing_progress(out, total) as show:

        def record(row: Row) -> None:
            dataset.append(folder, [row])
            outcomes.update([row["outcome"]])
            show(row)

        sweep(
            (job for job in planned() if not resuming.is_done(job, done)), run_id, workers, record
        )

    results = Results(folder)
    # A resumed sweep answers for all its jobs, whichever run made their rows.
    among = resuming.rows_of(results, planned()) if resume else results.where("run_id", [run_id])
    report = build_report(results, library.Library(cases), among)
    if report.cells:
        out.print()
        print_surprises(report, out)
        terminal.paragraph(
            out, f"{report.tally}, in {time.monotonic() - began:.0f} s", style="bold"
        )
    if total:
        out.print(terminal.printable(f"Run {run_id} is in {folder}"), soft_wrap=True)
    if broken := outcomes[Outcome.BROKEN]:
        faults.append(f"{broken} of {total} jobs were `broken`, which says nothing of a framework")
    if faults:
        raise HarnessError("\n".join(faults))
    failing = {Verdict.UNEXPECTED, Verdict.CHANGED}
    failing |= {Verdict.FIXED, Verdict.FLAKY} if strict else set()
    return int(any(cell.verdict in failing for cell in report.cells))
