"""The kinds of value that a case file holds, each checked where it is read."""

import math
import re
from contextlib import suppress
from typing import Annotated, Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from pydantic import AfterValidator, ByteSize, PlainValidator, TypeAdapter, ValidationError

from adbench.cases import expected

_BYTES = TypeAdapter(ByteSize, config={"defer_build": True})


def _size(size: object) -> int:
    # pydantic reads a size from the front of the text, so it would take "1,5GB" for 1 byte.
    if re.fullmatch(r"\s*\d*\.?\d+\s*[A-Za-z]*\s*", str(size)):
        with suppress(ValidationError, OverflowError):
            return int(_BYTES.validate_python(size))
    raise ValueError(f'{size!r} is not a size; write it like "500MB" or "1.5GiB"')


def parse_memory_limit(size: object) -> int:
    if (limit := _size(size)) < 10**6:
        raise ValueError(f'{size!r} is only {limit} bytes; add a unit, as in "500MB"')
    return limit


def _pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"{pattern!r} is not a regular expression ({error}); put \\ before ( [ * + ?"
        ) from None
    return pattern


def _ranges(ranges: dict[str, str]) -> dict[str, str]:
    tidy: dict[str, str] = {}
    for written, versions in ranges.items():
        name = canonicalize_name(written.strip())
        if name in tidy:
            raise ValueError(f"{name} is given twice; join its ranges with a comma")
        try:
            tidy[name] = str(SpecifierSet("" if versions.strip() == "*" else versions))
        except InvalidSpecifier:
            raise ValueError(
                f'{written} = "{versions}" is not a version range; write it like '
                '"==0.4.28", ">=0.4.20,<0.5" or "*"'
            ) from None
    return tidy


def _parameter(value: object) -> object:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _parameter(item)
    elif not isinstance(value, str | int | float):
        raise ValueError(f"{value} is a date or a time; put it in quotes")
    return value


def _variables(variables: dict[str, str]) -> dict[str, str]:
    for name, value in variables.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name) or "\0" in value:
            raise ValueError(f"{name!r} cannot be set; use letters, digits and _, and no NUL")
        if name == "PYTHONOPTIMIZE":
            raise ValueError("PYTHONOPTIMIZE turns assertions off, so all would pass; remove it")
    return variables


def _positive(number: float) -> float:
    if not 0 < number < math.inf:
        raise ValueError(f"found {number}; write a finite number above 0")
    return number


Size = Annotated[int, PlainValidator(_size)]
MemoryLimit = Annotated[int, PlainValidator(parse_memory_limit)]
Numbers = Annotated[Any, AfterValidator(expected.checked)]
Pattern = Annotated[str, AfterValidator(_pattern)]
Ranges = Annotated[dict[str, str], AfterValidator(_ranges)]
Parameter = Annotated[Any, AfterValidator(_parameter)]
Variables = Annotated[dict[str, str], AfterValidator(_variables)]
Positive = Annotated[float, AfterValidator(_positive)]
