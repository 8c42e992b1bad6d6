"""The typical uses of an operation that its entry lists, as computations."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from adbench.language.domains import REAL, Domain
from adbench.language.operations import OPERATIONS
from adbench.language.program import Shape

_OPERAND = re.compile(r"(?<![\w'])([a-d])(\d*)(?![\w'=])")


@dataclass(frozen=True)
class Example:
    operation: str
    function: str
    shapes: Mapping[str, Shape]
    domains: Mapping[str, Domain]


def with_operands(function: str, operands: Mapping[str, str]) -> str:
    """An example's function, with a text in place of each operand's letter."""
    return _OPERAND.sub(lambda letter: operands[letter[0]], function)


def examples_of(operation: str) -> list[Example]:
    entry, found = OPERATIONS[operation], []
    domains = dict(zip("abcd", entry.domains, strict=False))
    for text in entry.examples:
        shapes = {name: tuple(map(int, digits)) for name, digits in _OPERAND.findall(text)}
        function = re.sub(r"\bf\(", f"{operation}(", _OPERAND.sub(r"\1", text))
        names = sorted(shapes)
        found.append(
            Example(
                operation,
                function,
                {name: shapes[name] for name in names},
                {name: domains.get(name, REAL) for name in names},
            )
        )
    return found
