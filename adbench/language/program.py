"""A checked computation: code in which every shape is known."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Shape = tuple[int, ...]


class Refusal(Exception):
    """The computation is not one that the language allows. The text gives the cause."""


@dataclass(frozen=True, eq=False)
class Node:
    """`op` is `number`, `name`, or a key of the operation table."""

    op: str
    shape: Shape
    operands: tuple["Node", ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    boolean: bool = False
    # What it means in simpler operations, if its entry has a definition.
    definition: "Program | None" = None
    # The functions of a loop, a branch or a checkpoint. Such a node has several results, and
    # its options have their `names` and `shapes`.
    bodies: tuple["Body", ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()
        for body in self.bodies:
            for node in *body.assignments.values(), *body.results:
                yield from node.walk()


@dataclass(frozen=True)
class Body:
    """A function inside a program. It may also use the names around it."""

    name: str
    parameters: tuple[str, ...]
    assignments: Mapping[str, Node]
    results: tuple[Node, ...]


@dataclass(frozen=True)
class Program:
    """`for` loops are unrolled, calls are inlined, and each name is assigned once."""

    inputs: Mapping[str, Shape]
    assignments: Mapping[str, Node]
    result: Node

    def nodes(self) -> Iterator[Node]:
        for node in *self.assignments.values(), self.result:
            yield from node.walk()


def number(value: float) -> Node:
    return Node("number", (), options={"value": float(value)})
