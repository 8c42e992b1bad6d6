"""Run a script, and make it a case that records how it failed."""

import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from adbench import terminal, tomlfile
from adbench.cases.case import DEFAULT_VARIANT
from adbench.cases.code import read_code
from adbench.cases.data_files import data_files
from adbench.cases.loading import CASE_FILE, load_case_file
from adbench.cases.pasted import NOTEBOOK_SUFFIX
from adbench.cases.writing import case_text
from adbench.engine import planning
from adbench.engine.job import Options
from adbench.errors import HarnessError, UsageError
from adbench.files import new_folder
from adbench.frameworks.interface import Preparation
from adbench.frameworks.registry import frameworks, language_of, languages
from adbench.judging.signature import pattern_for
from adbench.outcome import FAILURES, Outcome
from adbench.results.row import Row
from adbench.triage.announce import execute_aloud
from adbench.triage.lookalikes import lookalikes


def new(
    script: Path,
    output: Path,
    specs: Sequence[str],
    limits: Mapping[str, Any],
    julia_bridge: str,
    additions: Sequence[str] = (),
) -> None:
    say = terminal.narrator()
    if not (language_of(script) or script.suffix.lower() == NOTEBOOK_SUFFIX):
        raise UsageError(f"{script}: not a script; name a .py, .jl or .ipynb file")
    if not script.name.isprintable():
        raise UsageError(f"{script}: a case file cannot hold this name; rename the script")
    code = read_code("script", script, {})
    main = script.with_suffix(code.path.suffix).name if code.notebook else script.name
    modules = [tomlfile.read_text(script.parent / name) for name in code.imported_digests]
    language = languages()[code.path.suffix.lower()]
    imports = {name for text in [code.text, *modules] for name in language.imports(text)}
    data = [name for name in data_files(code) if name not in (main, CASE_FILE)]
    table: dict[str, Any] = {
        "title": script.name,
        "script": main,
        "limits": {key: limit for key, limit in limits.items() if limit} or None,
        "files": data,
    }
    # What runs is the copy, so that the case is known to be whole.
    with new_folder(output) as draft:
        for name in [*code.imported_digests, *data]:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(script.parent / name, draft / name)
        (draft / main).write_text(code.text, encoding="utf-8")
        (draft / CASE_FILE).write_text(case_text(table), encoding="utf-8")
        variant = load_case_file(draft / CASE_FILE).variants[DEFAULT_VARIANT]
        rows = _run(draft, specs, Preparation(say, julia_bridge, additions))
        if failures := [row for row in rows if row["outcome"] in FAILURES]:
            cause = terminal.one_line(failures[0]["signature"].partition(" @ ")[0], 80)
            table["title"] += f": {cause}"
        imported = {canonicalize_name(name) for name in imports}
        table["known"] = _known(rows, imported)
        if needed := _needs(rows, imported):
            table["needs"] = {"packages": dict.fromkeys(needed, "*")}
        (draft / CASE_FILE).write_text(case_text(table), encoding="utf-8")
    for sentence in dict.fromkeys(line for row in failures for line in lookalikes(row, variant)):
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
        when = tuple((name, f"=={row['packages'][name]}") for name in _blamed(row, rows, imports))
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


def _blamed(row: Row, rows: Sequence[Row], imports: Collection[str]) -> list[str]:
    """The framework's packages and, if those cannot explain the outcome, any that differ."""
    packages = row["packages"]
    names = frameworks()[row["framework"]].packages_under_test(imports)
    names = [name for name in names if name in packages]
    for other in rows:
        theirs = other["packages"]
        if other["outcome"] != row["outcome"] and all(theirs.get(n) == packages[n] for n in names):
            differing = [name for name in packages if theirs.get(name) != packages[name]]
            names += [name for name in differing if name in imports] or differing
    return names


def _needs(rows: Sequence[Row], imports: Collection[str]) -> list[str]:
    """The imported packages that an environment of the framework may lack."""
    everywhere = set.intersection(*(set(row["packages"]) for row in rows))
    frameworks_run = {frameworks()[row["framework"]] for row in rows}
    given = {"numpy", *(name for framework in frameworks_run for name in framework.packages)}
    return sorted(everywhere.intersection(imports) - given)
