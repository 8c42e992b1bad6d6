"""Build nodes from the operation table, checking each one's operands, shape and size."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from adbench.language import shapes
from adbench.language.operations import OPERATIONS, REQUIRED, Operation
from adbench.language.program import Node, Program, Refusal, Shape, number

MAX_RANK = 8
MAX_ARRAY_SIZE = 100_000
MAX_OPERATIONS = 2_000
MAX_ELEMENTS = 1_000_000
# For an array within a definition, such as all the terms of an einsum.
_MOST_TERMS = 4_000_000
_OPERAND_NAMES = "abcdefgh"

# What an expression gives: a node, or else a number, tuple, slice, None or ... known beforehand.
Value = Any


class Builder:
    """`define` parses a definition. Without `limited`, this builds the inside of one."""

    def __init__(
        self,
        define: Callable[[str, tuple[tuple[str, Shape], ...]], Program] | None = None,
        *,
        limited: bool = True,
    ) -> None:
        self._define, self._limited = define, limited
        self._operations = self._elements = 0

    def spend(self, elements: int = 0) -> None:
        if not self._limited:
            return
        self._operations += 1
        self._elements += elements
        if self._operations > MAX_OPERATIONS:
            raise Refusal(f"more than the limit of {MAX_OPERATIONS:,} operations, loops unrolled")
        if self._elements > MAX_ELEMENTS:
            raise Refusal(f"more than the limit of {MAX_ELEMENTS:,} elements computed in all")

    def apply(self, name: str, operands: Sequence[Value], **options: Any) -> Node:
        entry = OPERATIONS[name]
        kinds = "a" * len(operands) if entry.operands in ("*", "+") else entry.operands
        nodes = tuple(
            self.numbers(x) if kind == "a" else _truths(x)
            for x, kind in zip(operands, kinds, strict=True)
        )
        try:
            shape, definition = self._result(entry, [node.shape for node in nodes], options)
            if not math.prod(shape):
                raise Refusal("the result would be empty")
        except Refusal as refusal:
            raise Refusal(f"`{entry.syntax or name}`: {refusal}") from None
        node = Node(name, shape, nodes, options, entry.boolean, definition)
        if self._limited:
            check_size(shape)
        elif node.size > _MOST_TERMS or node.rank > 3 * MAX_RANK:
            raise Refusal(f"it is past the limit of {_MOST_TERMS:,} terms")
        self.spend(node.size)
        return node

    def _result(
        self, entry: Operation, given: Sequence[Shape], options: dict[str, Any]
    ) -> tuple[Shape, Program | None]:
        if entry.shape:
            return entry.shape(given, options), None
        assert entry.definition and self._define
        text = entry.definition(given, options)
        program = self._define(text, tuple(zip(_OPERAND_NAMES, given, strict=False)))
        return program.result.shape, program

    def call(self, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]) -> Node:
        entry, names = OPERATIONS[name], list(OPERATIONS[name].options)
        first = entry.leading
        count = max(1, len(arguments) - first) if entry.operands == "+" else len(entry.operands)
        positional = names[: names.index("*")] if "*" in names else names
        operands = arguments[first : first + count]
        literals = [*arguments[:first], *arguments[first + count :]]
        given = dict(zip(positional, literals, strict=False))
        options = {k: v for k, v in entry.options.items() if k != "*"} | given | dict(keywords)
        if (
            len(operands) < count
            or len(literals) > len(positional)
            or any(key in given or key not in names for key in keywords)
            or any(value is REQUIRED for value in options.values())
        ):
            raise Refusal(f"these arguments do not fit {signature(name)}")
        if any(_holds_node(value) for value in options.values()):
            raise Refusal(f"in {signature(name)}, all but the arrays must be literal")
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
        parts = subscripts if isinstance(subscripts, tuple) else (subscripts,)
        if isinstance(last := parts and parts[-1], Node) and not last.boolean:
            before = parts[:-1]
            if before == (...,) or all(part == slice(None) for part in before):
                return self.apply("take", [array, last], axis=-1 if ... in before else len(before))
        index, shape = resolve_index(array.shape, subscripts)
        if index != tuple(map(range, array.shape)):
            array = self.apply("Index", [array], index=index)
        return array if shape == array.shape else self.apply("reshape", [array], shape=shape)

    def update(self, array: Node, subscripts: Value, method: str, new: Value) -> Node:
        """`array.at[subscripts].set(new)`, or `.add(new)`."""
        if not array.shape:
            raise Refusal("`.at` needs an array, and this is a single number")
        if isinstance(subscripts, Node) and not subscripts.boolean:
            return self.apply(f"Scatter{method.title()}", [array, subscripts, new])
        picks, _ = resolve_index(array.shape, subscripts)
        return self.apply("Set" if method == "set" else "AddAt", [array, new], index=picks)


def check_size(shape: Shape) -> None:
    if len(shape) > MAX_RANK or Node("", shape).size > MAX_ARRAY_SIZE:
        raise Refusal(
            f"shape {shape} is past the limit of {MAX_RANK} axes and {MAX_ARRAY_SIZE:,} elements"
        )


def signature(name: str) -> str:
    entry = OPERATIONS[name]
    many = {"*": ["[a, b, ...]"], "+": ["a, b, ..."]}
    operands = many.get(entry.operands) or list(_OPERAND_NAMES[: len(entry.operands)])
    options = [k if k == "*" or v is REQUIRED else f"{k}={v!r}" for k, v in entry.options.items()]
    options[entry.leading : entry.leading] = operands
    return entry.syntax or f"{name}({', '.join(options)})"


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
        raise Refusal(
            "an index here is a whole number or a slice, known before the computation runs; "
            "for one that is not, write x[i], x[:, i] or take, and for a mask, use where"
        )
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
