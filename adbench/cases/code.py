"""Read a case's source file, and check, without running it, that its code would really run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from adbench import tomlfile
from adbench.cases.case import Code
from adbench.cases.imports import imported_digests
from adbench.errors import UsageError
from adbench.frameworks.registry import languages


def read_code(kind: Literal["native", "script"], path: Path, digests: Mapping[str, str]) -> Code:
    text, language = tomlfile.read_text(path), languages()[path.suffix.lower()]
    if not text.strip():
        raise UsageError(f"{path}: the file is empty; put the computation in it")
    if error := language.syntax_error(text):
        raise UsageError(f"{path}: {error}")
    defined = language.defines_run(text)
    if kind == "native" and defined is False:
        raise UsageError(
            f"{path}: defines no function `run`; define it or, for a plain script, "
            f'add script = "{path.name}" to the case file'
        )
    if kind == "script" and defined and not language.uses_run(text):
        raise UsageError(
            f"{path}: defines `run` but never calls it, so as a script it would test "
            "nothing; call it, or make it the case.py or case.jl of a case folder"
        )
    imported = {name: d for name, d in imported_digests(path, text).items() if name not in digests}
    return Code(kind, path, text, digests, imported)


def with_local_files(script: Path) -> list[Path]:
    """The script, and the files in or below its folder that it imports or includes."""
    names = imported_digests(script, tomlfile.read_text(script))
    return [script, *(script.parent / name for name in names)]
