"""`adbench new`."""

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from adbench import planning, terminal, tomlfile
from adbench.cases.code import python_imports
from adbench.cases.loading import CASE_FILE, load_case_file, load_script
from adbench.cases.writing import case_text
from adbench.errors import HarnessError, UsageError
from adbench.files import check_unused
from adbench.job import Options
from adbench.lookalikes import lookalikes
from adbench.outcome import FAILURES, Outcome
from adbench.progress import execute_aloud
from adbench.row import Row
from adbench.runners import FRAMEWORK_OF_SUFFIX
from adbench.runners.protocol import Preparation
from adbench.signature import pattern_for


def new(
    script: Path, output: Path, specs: Sequence[str], limits: Mapping[str, Any], julia_bridge: str
) -> None:
    say = terminal.narrator()
    if script.suffix.lower() not in FRAMEWORK_OF_SUFFIX:
        raise UsageError(f"{script}: not a script; name a .py or .jl file")
    if not script.name.isprintable():
        raise UsageError(f"{script}: a case file cannot hold this name; rename the script")
    files = _with_its_modules(script)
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
            table["known"] = _known(rows, _packages_that_matter(files))
            (draft / CASE_FILE).write_text(case_text(table), encoding="utf-8")
            shutil.copytree(draft, output, dirs_exist_ok=True)
    except OSError as error:
        raise HarnessError(f"cannot write {output}: {error.strerror or error}") from None
    for sentence in dict.fromkeys(line for row in failures for line in lookalikes(row)):
        say(sentence)
    if not failures:
        say("It did not fail, so the case has no known failure, and must pass everywhere.")
    say(f"Wrote {output / CASE_FILE}. Give it a title, and the report's URL as `source`.")


def _with_its_modules(script: Path) -> list[Path]:
    """The script, and the files beside it that it imports or includes."""
    load_script(script)
    files = [script]
    for file in files:
        text = tomlfile.read_text(file)
        if file.suffix.lower() == ".py":
            try:
                names = [f"{module}.py" for module in python_imports(text)]
            except SyntaxError as error:
                raise UsageError(f"{file}: line {error.lineno}: {error.msg}") from None
        else:
            names = re.findall(r'\binclude\("([^"/]+\.jl)"\)', text)
        beside = {script.with_name(name) for name in names}
        files += sorted(path for path in beside if path.is_file() and path not in files)
    return files


def _run(folder: Path, specs: Sequence[str], preparation: Preparation) -> list[Row]:
    cases = [load_case_file(folder / CASE_FILE)]
    jobs = planning.plan(cases, planning.prepare_every(cases, specs, preparation), Options())
    rows = [execute_aloud(job, preparation.say) for job in jobs]
    if any(row["outcome"] == Outcome.BROKEN for row in rows):
        raise HarnessError("the script could not be run everywhere, so nothing was written")
    return rows


def _packages_that_matter(files: Sequence[Path]) -> list[str]:
    if files[0].suffix.lower() == ".jl":
        return ["enzyme", "julia"]
    imports = {name for file in files for name in python_imports(tomlfile.read_text(file))}
    return ["jax", *imports & {"equinox"}]


def _known(rows: Sequence[Row], names: Sequence[str]) -> list[dict[str, Any]]:
    """One for each exact set of versions that failed. Nothing is claimed of any other."""
    by_versions: dict[tuple[tuple[str, str], ...], list[Row]] = {}
    for row in rows:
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
