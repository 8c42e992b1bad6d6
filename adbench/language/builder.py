"""Build nodes from the operation table, checking each one's operands, shape and size."""

from collections.abc import Mapping, Sequence
from typing import Any

from adbench.language import shapes
from adbench.language.operations import OPERATIONS, REQUIRED
from adbench.language.program import Node, Refusal, Shape, number

MAX_RANK = 8
MAX_ARRAY_SIZE = 100_000
MAX_OPERATIONS = 2_000
MAX_ELEMENTS = 1_000_000

# What an expression gives: a node, or else a number, tuple, slice, None or ... known beforehand.
Value = Any


class Builder:
    def __init__(self) -> None:
        self._operations = self._elements = 0

    def spend(self, elements: int = 0) -> None:
        self._operations += 1
        self._elements += elements
        if self._operations > MAX_OPERATIONS:
            raise Refusal(f"more than the limit of {MAX_OPERATIONS:,} operations, loops unrolled")
        if self._elements > MAX_ELEMENTS:
            raise Refusal(f"more than the limit of {MAX_ELEMENTS:,} elements computed in all")

    def apply(self, name: str, operands: Sequence[Value], **options: Any) -> Node:
        entry = OPERATIONS[name]
        kinds = "a" * len(operands) if entry.operands == "*" else entry.operands
        nodes = tuple(
            self.numbers(x) if kind == "a" else _truths(x)
            for x, kind in zip(operands, kinds, strict=True)
        )
        try:
            shape = entry.shape([node.shape for node in nodes], options)
        except Refusal as refusal:
            raise Refusal(f"`{entry.syntax or name}`: {refusal}") from None
        node = Node(name, shape, nodes, options, entry.boolean)
        check_size(shape)
        self.spend(node.size)
        return node

    def call(self, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Node:
        entry = OPERATIONS[name]
        count, names = len(entry.operands), list(entry.options)
        positional = names[: names.index("*")] if "*" in names else names
        given = dict(zip(positional, arguments[count:], strict=False))
        options = {k: v for k, v in entry.options.items() if k != "*"} | given | dict(keywords)
        if (
            not count <= len(arguments) <= count + len(positional)
            or any(key in given or key not in names for key in keywords)
            or any(value is REQUIRED for value in options.values())
        ):
            raise Refusal(f"these arguments do not fit {signature(name)}")
        if any(_holds_node(value) for value in options.values()):
            raise Refusal(f"in {signature(name)}, what follows the arrays must be literal")
        operands = arguments[:count]
        if entry.operands == "*":
            if not isinstance(operands[0], tuple) or not operands[0]:
                raise Refusal(f"`{name}` takes a list of arrays: {name}([a, b])")
            operands = operands[0]
        return self.apply(name, operands, **options)

    def numbers(self, value: Value) -> Node:
        if isinstance(value, Node):
            return self.apply("where", [value, 1, 0]) if value.boolean else value
        if isinstance(value, int | float):
            return number(value)
        if isinstance(value, tuple) and value:
            return self.apply("stack", value, axis=0)
        raise Refusal(f"expected a number or an array, but found {value!r:.40}")

    def subscript(self, array: Node, subscripts: Value) -> Node:
        index, shape = resolve_index(array.shape, subscripts)
        if index != tuple(map(range, array.shape)):
            array = self.apply("Index", [array], index=index)
        return array if shape == array.shape else self.apply("reshape", [array], shape=shape)


def check_size(shape: Shape) -> None:
    if len(shape) > MAX_RANK or Node("", shape).size > MAX_ARRAY_SIZE:
        raise Refusal(
            f"shape {shape} is past the limit of {MAX_RANK} axes and {MAX_ARRAY_SIZE:,} elements"
        )


def signature(name: str) -> str:
    entry = OPERATIONS[name]
    operands = ["[a, b, ...]"] if entry.operands == "*" else list("abcd"[: len(entry.operands)])
    options = [k if k == "*" or v is REQUIRED else f"{k}={v}" for k, v in entry.options.items()]
    return entry.syntax or f"{name}({', '.join(operands + options)})"


def resolve_index(shape: Shape, subscripts: Value) -> tuple[tuple[int | range, ...], Shape]:
    """What is picked along each axis, and the result's shape with any new axes."""
    parts = list(subscripts) if isinstance(subscripts, tuple) else [subscripts]
    spare = len(shape) - sum(part is not None and part is not ... for part in parts)
    if spare < 0 or parts.count(...) > 1:
        raise Refusal(f"too many indices for shape {shape}")
    at = parts.index(...) if ... in parts else len(parts)
    parts[at : at + 1] = [slice(None)] * spare
    index: list[int | range] = []
    result: Shape = ()
    for part in parts:
        if part is not None:
            index.append(_pick(part, shape[len(index)]))
        result += (1,) if part is None else shapes.indexed(index[-1:])
    return tuple(index), result


def _pick(part: Value, length: int) -> int | range:
    bounds = [part.start, part.stop, part.step] if isinstance(part, slice) else [part]
    if any(bound is not None and type(bound) is not int for bound in bounds):
        raise Refusal("an index is a whole number or a slice, known before the computation runs")
    try:
        picked: int | range = range(length)[part]
    except (IndexError, ValueError):
        raise Refusal(f"index {part} is out of range for an axis of length {length}") from None
    if isinstance(picked, range) and len(picked) <= 1:
        if not picked:
            raise Refusal(f"a slice selects nothing from an axis of length {length}")
        return range(picked[0], picked[0] + 1)
    return picked


def _truths(value: Value) -> Node:
    if not isinstance(value, Node) or not value.boolean:
        raise Refusal("expected a condition, such as x > 0; with & and |, bracket each comparison")
    return value


def _holds_node(value: Value) -> bool:
    return any(map(_holds_node, value)) if isinstance(value, tuple) else isinstance(value, Node)
