"""Lowering: writing a written-once computation as one framework's source code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from adbench.language.program import Node, Program
from adbench.language.text import Text, case_name, literal

# Gives the code for one operation, from the code of its operands.
Lowering = Callable[[Sequence[Text], Node], str | Text]


class Unsupported(Exception):
    """The framework has no such operation or transform, so the job is `skipped`."""


@dataclass(frozen=True)
class Source:
    """A program that defines `plain` and `run`, and the packages that it needs."""

    text: str
    packages: tuple[str, ...] = ()


def template(code: str) -> Lowering:
    """`code` has a {} for each operand."""
    return lambda operands, _: code.format(*operands)


def function_body(
    program: Program, lowerings: Mapping[str, Lowering], number: Callable[[float], str]
) -> tuple[list[str], Text]:
    """The program's assignments as lines of code, and the expression for its result."""

    def text(node: Node) -> Text:
        if node.op == "name":
            return Text(case_name(node.options["name"]), node.shape)
        if node.op == "number":
            return literal(number(node.options["value"]))
        if node.op not in lowerings:
            raise Unsupported(node.op)
        written = lowerings[node.op]([text(x) for x in node.operands], node)
        return Text(written, node.shape) if isinstance(written, str) else written

    lines = [f"{case_name(name)} = {text(node)}" for name, node in program.assignments.items()]
    return lines, text(program.result)


def indented(lines: Sequence[str]) -> list[str]:
    return ["    " + line for line in lines]
