"""`adbench repro`."""

import json
from collections.abc import Sequence
from pathlib import Path

from adbench import locations, planning, terminal
from adbench.cases.case import Case, Variant
from adbench.cases.discovery import find_variant
from adbench.cases.library import Library
from adbench.cases.writing import check_output, narrow_to_output, write_whole
from adbench.commands.report import results_folder
from adbench.environments.environment import Environment
from adbench.errors import HarnessError, UsageError
from adbench.export.bug_report import bug_report
from adbench.export.program import pinned
from adbench.job import Job, Options
from adbench.outcome import FAILURES, Outcome
from adbench.progress import execute_aloud
from adbench.reading import Results
from adbench.report.model import build_report
from adbench.row import SCHEMA, Row
from adbench.runners import runners
from adbench.runners.protocol import Preparation


def repro(
    argument: str,
    *,
    variant_name: str,
    specs: Sequence[str],
    output: Path,
    folder: Path | None,
    options: Options,
    julia_bridge: str,
) -> None:
    say = terminal.narrator()
    case, variant = find_variant(argument, variant_name)
    check_output(output, [*variant.suffixes, ".md"], case)
    stored = _stored(case, variant, folder)
    case, variant = narrow_to_output(case, variant, output)

    seen: list[tuple[Environment, Row]] = []
    if specs or any(runners()[name].default_spec() for name in variant.code):
        environments = planning.prepare_every([case], specs, Preparation(say, julia_bridge))
        jobs = planning.plan([case], environments, options)
        seen = [(job.environment, execute_aloud(job, say)) for job in jobs]
    rows = [*stored, *(row for _, row in seen)]
    if not specs and not any(row["outcome"] in FAILURES for _, row in seen):
        usable = [row for name in variant.code for row in stored[::-1] if row["framework"] == name]
        failing = [row for row in usable if row["outcome"] in FAILURES]
        for row in (failing or ([] if seen else usable))[:1]:
            seen = [(_environment_of(row), row)]
            say(f"Pinning {seen[0][0].name}, for which a stored row says {row['outcome']}.")
    if not seen:
        raise UsageError("no environment for this case is set up; name one with --env")
    environment, row = min(
        seen,
        key=lambda pair: (pair[1]["outcome"] not in FAILURES, pair[1]["outcome"] != Outcome.PASS),
    )
    if row["outcome"] in (Outcome.BROKEN, Outcome.SKIPPED):
        raise HarnessError(f"the case did not run on {environment.name}, so nothing was written")

    job = Job(case, variant, environment, options)
    script = pinned(job, row)
    write_whole(
        output, bug_report(job, row, script, rows) if output.suffix.lower() == ".md" else script
    )
    say(f"Wrote {output}.")
    if row["outcome"] not in FAILURES:
        say(f"It does not fail on {environment.name}; name a release on which it does with --env.")


def _stored(case: Case, variant: Variant, folder: Path | None) -> list[Row]:
    """This variant's latest row in each environment, oldest release first."""
    usual = [locations.PUBLISHED_RESULTS, locations.DEFAULT_RESULTS]
    results = Results(*([results_folder(folder)] if folder else usual))
    among = results.where("case_hash", [case.hash(variant, name) for name in variant.code])
    cells = build_report(results, Library([case]), among).cells
    positions = [cell.position for cell in cells if cell.key == (case.id, variant.name)]
    rows = results.fetch(positions, SCHEMA.names)
    return [rows[position] for position in positions if position in rows]


def _environment_of(row: Row) -> Environment:
    """Enough of it to describe and pin, though not to run."""
    local_builds = json.loads(row["extra"]).get("local_builds", {})
    return Environment(row["framework"], "", (), (), {}, row["packages"], local_builds, {})
