"""Loops, branches and checkpoints that stay in the program, for each framework to run its way."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from adbench.language.builder import Builder, Value, check_size
from adbench.language.operations import OPERATIONS
from adbench.language.program import Body, Node, Refusal, Shape

MAX_STEPS = 10_000


class Reader(Protocol):
    build: Builder

    def variable(self, name: str, like: Node) -> Node:
        """A name that nothing else has, for a value of this shape."""

    def call(self, function: Value, arguments: Sequence[Value]) -> Value: ...

    def assign(self, name: str, node: Node) -> None: ...

    def swap_assignments(self, instead: dict[str, Node]) -> dict[str, Node]: ...


@dataclass(frozen=True, repr=False)
class Checkpointed:
    """What `checkpoint(function)` gives, which is then called."""

    function: Value

    def __repr__(self) -> str:
        return "a checkpointed function"


def _leaves(nest: Value) -> list[Value]:
    if isinstance(nest, tuple):
        return [leaf for item in nest for leaf in _leaves(item)]
    return [] if nest is None else [nest]


def _nested(like: Value, leaves: Iterator[Value]) -> Value:
    if isinstance(like, tuple):
        return tuple(_nested(item, leaves) for item in like)
    return None if like is None else next(leaves)


def _shapes(nest: Value) -> Any:
    return _nested(nest, (getattr(leaf, "shape", ()) for leaf in _leaves(nest)))


def _arrays(reader: Reader, nest: Value) -> Value:
    return _nested(nest, map(reader.build.numbers, _leaves(nest)))


def _trace(
    reader: Reader, name: str, function: Value, arguments: Value, *, is_test: bool = False
) -> tuple[Body, Value]:
    """The function as a body, and its result. Only the shapes of `arguments` matter."""
    outer = reader.swap_assignments({})
    parameters = [reader.variable("value", leaf) for leaf in _leaves(arguments)]
    result = reader.call(function, _nested(arguments, iter(parameters)))
    if not is_test:
        result = _arrays(reader, result)
    elif not (isinstance(result, Node) and result.boolean and not result.shape):
        raise Refusal("`while_loop`: its test must give a single condition, such as x < 10")
    if not (results := tuple(_leaves(result))):
        raise Refusal("a function here gives no result")
    name = reader.variable(name, results[0]).options["name"]
    names = tuple(parameter.options["name"] for parameter in parameters)
    return Body(name, names, reader.swap_assignments(outer), results), result


def _emit(
    reader: Reader,
    op: str,
    operands: Value,
    bodies: Sequence[Body],
    like: Value,
    shapes: Sequence[Shape] = (),
    **options: int,
) -> Value:
    """Assigns each of the operation's results to a name, and gives those, nested as `like` is."""
    shapes = tuple(shapes or (leaf.shape for leaf in _leaves(like)))
    results = [reader.variable(f"{op}_result", Node("", shape)) for shape in shapes]
    for result in results:
        check_size(result.shape)
        reader.build.spend(result.size)
    names = tuple(result.options["name"] for result in results)
    given = {"names": names, "shapes": shapes, **options}
    reader.assign(names[0], Node(op, (), tuple(_leaves(operands)), given, bodies=tuple(bodies)))
    return _nested(like, iter(results))


def _steps(value: Value, what: str) -> int:
    if type(value) is not int or not 1 <= value <= MAX_STEPS:
        raise Refusal(f"{what} must be a whole number from 1 to {MAX_STEPS:,}, not {value!r:.40}")
    return value


def _same(op: str, what: str, first: Value, second: Value) -> None:
    if _shapes(first) != _shapes(second):
        raise Refusal(f"`{op}`: {what} differ in shape: {_shapes(first)} and {_shapes(second)}")


def _scan(
    reader: Reader, step: Value, init: Value, xs: Value = None, length: Value = None
) -> Value:
    init, xs = _arrays(reader, init), _arrays(reader, xs)
    lengths = {x.shape[:1] for x in _leaves(xs)} | ({(length,)} if type(length) is int else set())
    if len(lengths) != 1 or () in lengths:
        raise Refusal("`scan` needs a `length`, or arrays `xs` whose first axes have one length")
    steps = _steps(lengths.pop()[0], "the length of `scan`")
    rows = _nested(xs, (Node("", x.shape[1:]) for x in _leaves(xs)))
    body, result = _trace(reader, "step", step, (init, rows))
    if not isinstance(result, tuple) or len(result) != 2:
        raise Refusal("`scan`: its step must return a pair, such as (carry, y) or (carry, None)")
    _same("scan", "the first carry and the next", init, result[0])
    carried = len(_leaves(init))
    shapes = [x.shape if n < carried else (steps, *x.shape) for n, x in enumerate(body.results)]
    return _emit(reader, "scan", (init, xs), [body], result, shapes, steps=steps, carried=carried)


def _cond(
    reader: Reader, condition: Value, if_true: Value, if_false: Value, *given: Value
) -> Value:
    if not (isinstance(condition, Node) and condition.boolean and not condition.shape):
        raise Refusal("`cond` takes a single condition first; for an array of them, use where")
    operands = _arrays(reader, given)
    yes, result = _trace(reader, "if_true", if_true, operands)
    no, other = _trace(reader, "if_false", if_false, operands)
    _same("cond", "the two branches", result, other)
    return _emit(reader, "cond", (condition, operands), [yes, no], result)


def _while_loop(reader: Reader, test: Value, step: Value, init: Value, max_steps: Value) -> Value:
    init, steps = _arrays(reader, init), _steps(max_steps, "max_steps")
    goes_on, _ = _trace(reader, "goes_on", test, (init,), is_test=True)
    body, result = _trace(reader, "step", step, (init,))
    _same("while_loop", "the first state and the next", init, result)
    return _emit(reader, "while_loop", init, [goes_on, body], result, steps=steps)


def call_checkpointed(reader: Reader, function: Checkpointed, given: Sequence[Value]) -> Value:
    operands = _arrays(reader, tuple(given))
    body, result = _trace(reader, "recomputed", function.function, operands)
    return _emit(reader, "checkpoint", operands, [body], result)


FORMS: dict[str, Any] = {
    "scan": _scan,
    "cond": _cond,
    "while_loop": _while_loop,
    "checkpoint": lambda _, function: Checkpointed(function),
}


def call(reader: Reader, name: str, given: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    try:
        inspect.signature(FORMS[name]).bind(reader, *given, **keywords)
    except TypeError:
        raise Refusal(f"these arguments do not fit {OPERATIONS[name].syntax}") from None
    return FORMS[name](reader, *given, **keywords)
