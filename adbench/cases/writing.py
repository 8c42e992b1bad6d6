"""Write a case file, or a file made from a case, without harming what is there."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from adbench.cases.case import Case, Variant
from adbench.errors import HarnessError, UsageError
from adbench.files import replacing
from adbench.runners import FRAMEWORK_OF_SUFFIX


def case_text(table: Mapping[str, Any]) -> str:
    present = {key: value for key, value in table.items() if value is not None and key != "known"}
    text = tomli_w.dumps(present, multiline_strings=True)
    # A list of numbers reads better on one line, where the library gives each number its own.
    text = re.sub(
        r'(?m)^([\w"]+ = )(\[\n(?: +(?:[][\d.e+-]+|"\w+"),?\n)+\])',
        lambda found: found[1] + re.sub(r",?\s*(?=\])|(?<=\[)\s+", "", " ".join(found[2].split())),
        text,
    )
    return text + "".join(f"\n{known_block(known)}" for known in table.get("known", ()))


def known_block(known: Mapping[str, Any], table: str = "known") -> str:
    when = ", ".join(tomli_w.dumps({k: v}).strip() for k, v in known["when"].items())
    rest = tomli_w.dumps({key: value for key, value in known.items() if key != "when"})
    return f"[[{table}]]\nwhen = {{ {when} }}\n{rest}"


def check_output(output: Path, suffixes: Sequence[str], case: Case) -> None:
    if output.suffix.lower() not in suffixes:
        raise UsageError(
            f"--output: found {output.name!r}; for this case, end it in {' or '.join(suffixes)}"
        )
    codes = [code for variant in case.variants.values() for code in variant.code.values()]
    own = [case.path, *(code.path for code in codes)]
    own += [case.path.parent / name for code in codes for name in code.companions]
    if output.exists() and any(path.exists() and output.samefile(path) for path in own):
        raise UsageError(f"--output: {output} is part of the case, which is never changed")
    if output.is_dir():
        raise UsageError(f"--output: {output} is a folder; name a file")


def narrow_to_output(case: Case, variant: Variant, output: Path) -> tuple[Case, Variant]:
    """Just this variant and, if `output` is a script, just the framework of its language."""
    if framework := FRAMEWORK_OF_SUFFIX.get(output.suffix.lower()):
        variant = replace(variant, code={framework: variant.code[framework]})
    return replace(case, variants={variant.name: variant}), variant


def write_whole(output: Path, text: str) -> None:
    """So that an interruption leaves the old file or the new one."""
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with replacing(output) as file:
            file.write(text.encode())
    except OSError as error:
        raise HarnessError(f"cannot write {output}: {error.strerror}") from None
