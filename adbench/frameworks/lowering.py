"""Lowering: writing a written-once computation as one framework's source code."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from adbench.language.program import Node, Program
from adbench.language.text import Text, case_name, commas, literal, tuple_of

# Gives the code for one operation, from the code of its operands. None means that the framework
# has nothing for these shapes and options.
Lowering = Callable[[Sequence[Text], Node], str | Text | None]
# Gives the lines that define a function, from its name, its parameters and its own lines.
Definer = Callable[[str, Sequence[str], Sequence[str]], list[str]]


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


def python_function(name: str, parameters: Sequence[str], body: Sequence[str]) -> list[str]:
    return [f"def {name}({commas(parameters)}):", *indented(body)]


def function_body(
    program: Program,
    lowerings: Mapping[str, Lowering],
    number: Callable[[float], str],
    function: Definer = python_function,
) -> tuple[list[str], Text]:
    """The program's assignments as lines of code, and the expression for its result.

    An operation that the framework lacks is written out by its definition, if it has one.
    """
    block = _Block(lowerings, number, function, count(1), [])
    block.assign(program.assignments)
    return block.lines, block.text(program.result)


@dataclass(frozen=True)
class _Block:
    lowerings: Mapping[str, Lowering]
    number: Callable[[float], str]
    function: Definer
    counter: Iterator[int]
    lines: list[str]

    def assign(self, assignments: Mapping[str, Node]) -> None:
        for name, node in assignments.items():
            target = (
                tuple_of(map(case_name, node.options["names"])) if node.bodies else case_name(name)
            )
            self.lines.append(f"{target} = {self.text(node)}")

    def text(self, node: Node) -> Text:
        if node.op == "name":
            return Text(node.options.get("code") or case_name(node.options["name"]), node.shape)
        if node.op == "number":
            return literal(self.number(node.options["value"]))
        operands = [self.text(x) for x in node.operands]
        self._define_bodies(node)
        written = self.lowerings[node.op](operands, node) if node.op in self.lowerings else None
        if written is None:
            return self._written_out(node, operands)
        return Text(written, node.shape) if isinstance(written, str) else written

    def _define_bodies(self, node: Node) -> None:
        """Each returns a tuple. That of a scan is a pair: the carry, and the outputs."""
        for body in node.bodies:
            inner = replace(self, lines=[])
            inner.assign(body.assignments)
            results: Sequence[object] = [inner.text(result) for result in body.results]
            if (carried := node.options.get("carried")) is not None:
                results = [tuple_of(results[:carried]), tuple_of(results[carried:])]
            lines = [*inner.lines, f"return {tuple_of(results)}"]
            parameters = [case_name(name) for name in body.parameters]
            self.lines.extend(self.function(case_name(body.name), parameters, lines))

    def _written_out(self, node: Node, operands: Sequence[Text]) -> Text:
        if not node.definition:
            raise Unsupported(node.op)

        def held(value: Node, text: Text) -> Node:
            if value.op in ("name", "number"):
                return value
            self.lines.append(f"{(name := f'{node.op}_{next(self.counter)}')} = {text}")
            return Node("name", value.shape, options={"code": name}, boolean=value.boolean)

        def placed(inner: Node) -> Node:
            if inner.op == "name":
                return known[inner.options["name"]]
            return replace(inner, operands=tuple(map(placed, inner.operands)))

        known = dict(zip(node.definition.inputs, map(held, node.operands, operands), strict=True))
        for name, inner in node.definition.assignments.items():
            known[name] = held(placed(inner), self.text(placed(inner)))
        return self.text(placed(node.definition.result))


def bodies(node: Node) -> list[str]:
    """The names of the functions of a loop, a branch or a checkpoint."""
    return [case_name(body.name) for body in node.bodies]


def indented(lines: Sequence[str]) -> list[str]:
    return ["    " + line for line in lines]
