"""Run a script, and make it a case that records how it failed."""

import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from adbench import terminal, tomlfile
from adbench.cases.code import with_local_files
from adbench.cases.loading import CASE_FILE, load_case_file, load_script
from adbench.cases.writing import case_text
from adbench.engine import planning
from adbench.engine.job import Options
from adbench.errors import HarnessError, UsageError
from adbench.files import check_unused
from adbench.frameworks.interface import Preparation
from adbench.frameworks.registry import frameworks, language_of
from adbench.judging.signature import pattern_for
from adbench.outcome import FAILURES, Outcome
from adbench.results.row import Row
from adbench.triage.announce import execute_aloud
from adbench.triage.lookalikes import lookalikes


def new(
    script: Path, output: Path, specs: Sequence[str], limits: Mapping[str, Any], julia_bridge: str
) -> None:
    say = terminal.narrator()
    if not (language := language_of(script)):
        raise UsageError(f"{script}: not a script; name a .py or .jl file")
    if not script.name.isprintable():
        raise UsageError(f"{script}: a case file cannot hold this name; rename the script")
    load_script(script)
    files = with_local_files(script)
    imports = {name for file in files for name in language.imports(tomlfile.read_text(file))}
    check_unused(output)
    table: dict[str, Any] = {
        "title": script.name,
        "script": script.name,
        "limits": {key: limit for key, limit in limits.items() if limit} or None,
    }
    try:
        # What runs is the copy, so that the case is known to be whole.
        with tempfile.TemporaryDirectory(prefix="adbench-") as folder:
            draft = Path(folder, "case")
            draft.mkdir()
            for file in files:
                shutil.copyfile(file, draft / file.name)
            (draft / CASE_FILE).write_text(case_text(table), encoding="utf-8")
            rows = _run(draft, specs, Preparation(say, julia_bridge))
            failures = [row for row in rows if row["outcome"] in FAILURES]
            if failures:
                table["title"] += (
                    f": {terminal.one_line(failures[0]['signature'].partition(' @ ')[0], 80)}"
                )
            table["known"] = _known(rows, imports)
            (draft / CASE_FILE).write_text(case_text(table), encoding="utf-8")
            shutil.copytree(draft, output, dirs_exist_ok=True)
    except OSError as error:
        raise HarnessError(f"cannot write {output}: {error.strerror or error}") from None
    for sentence in dict.fromkeys(line for row in failures for line in lookalikes(row)):
        say(sentence)
    if not failures:
        say("It did not fail, so the case has no known failure, and must pass everywhere.")
    say(f"Wrote {output / CASE_FILE}. Give it a title, and the report's URL as `source`.")


def _run(folder: Path, specs: Sequence[str], preparation: Preparation) -> list[Row]:
    cases = [load_case_file(folder / CASE_FILE)]
    jobs = planning.plan(cases, planning.prepare_every(cases, specs, preparation), Options())
    rows = [execute_aloud(job, preparation.say) for job in jobs]
    if any(row["outcome"] == Outcome.BROKEN for row in rows):
        raise HarnessError("the script could not be run everywhere, so nothing was written")
    return rows


def _known(rows: Sequence[Row], imports: Collection[str]) -> list[dict[str, Any]]:
    """A known failure for each set of versions that failed. Nothing is claimed of any other."""
    by_versions: dict[tuple[tuple[str, str], ...], list[Row]] = {}
    for row in rows:
        names = frameworks()[row["framework"]].packages_under_test(imports)
        when = tuple((n, f"=={row['packages'][n]}") for n in names if n in row["packages"])
        by_versions.setdefault(when, []).append(row)
    known = []
    for when, alike in by_versions.items():
        seen = dict.fromkeys((row["outcome"], pattern_for(row["signature"] or "")) for row in alike)
        known += [
            {"when": dict(when), "outcome": outcome, "signature": pattern}
            | ({"certain": False} if len(seen) > 1 else {})
            for outcome, pattern in seen
            if outcome in FAILURES
        ]
    return known
