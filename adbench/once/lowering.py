"""What the lowerings to JAX and to Julia share."""

from collections.abc import Callable
from dataclasses import dataclass

from adbench.once.entries import Entry, Lowering
from adbench.once.functions import FUNCTIONS
from adbench.once.program import Node, Program
from adbench.once.text import ATOM, SIGN, Text, users


class Lacking(Exception):
    """The framework has no such function."""


@dataclass(frozen=True)
class Source:
    """A program that defines `plain` and `run`, and the packages that it needs."""

    text: str
    packages: tuple[str, ...] = ()


def function_body(
    program: Program, lowering: Callable[[Entry], Lowering], literal: Callable[[float], str]
) -> tuple[list[str], Text]:
    """The assignments, and the result."""

    def text(node: Node) -> Text:
        if node.op == "name":
            return Text(users(node.options["name"]), node.shape)
        if node.op == "number":
            code = literal(node.options["value"])
            return Text(code, (), SIGN if code.startswith("-") else ATOM)
        written = lowering(FUNCTIONS[node.op])([text(x) for x in node.operands], node)
        if written is None:
            raise Lacking(node.op)
        return Text(written, node.shape) if isinstance(written, str) else written

    lines = [f"{users(name)} = {text(node)}" for name, node in program.assignments.items()]
    return lines, text(program.result)


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]
