"""Evaluate a plan, transforms and all, in the reference's numbers."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from adbench.language.operations import OPERATIONS
from adbench.language.plan import Floats, Layer, Plan
from adbench.language.program import Node, Program
from adbench.reference import linear
from adbench.reference.linear import Array
from adbench.reference.numbers import (
    ARITHMETIC,
    ONE,
    ZERO,
    Arithmetic,
    Ball,
    Dual,
    Real,
    TooMuchWork,
    Undefined,
    flushable,
    total,
)
from adbench.reference.operations import EVALUATORS

MAX_OPERATIONS = 20_000_000

Function = Callable[[Sequence[Array]], list[Array]]


def evaluate(plan: Plan) -> list[Array]:
    """The parts of the result."""
    limits = np.finfo(plan.dtype)
    huge = float(limits.max)
    ARITHMETIC.set(Arithmetic(float(limits.eps), float(limits.tiny), huge, MAX_OPERATIONS))
    inputs = {name: _exact(array) for name, array in plan.inputs.items()}

    def plain(wrt: Sequence[Array]) -> list[Array]:
        return [_run(plan.program, inputs | dict(zip(plan.wrt, wrt, strict=True)), plan.dtype)]

    function: Function = plain
    # Outer transforms get lower levels, and a Hessian takes two.
    for level, layer in zip(count(2 * len(plan.layers), -2), plan.layers):
        function = partial(_transformed, function, layer, level)
    try:
        return [_in_range(part, "the result") for part in function([inputs[n] for n in plan.wrt])]
    except TooMuchWork:
        excuse = Undefined(f"the reference is past its limit of {MAX_OPERATIONS:,} operations")
        return [np.full(shape, excuse, object) for shape in plan.parts]


def _each(function: Callable[..., Any], *arrays: Any) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def _exact(array: Floats) -> Array:
    return _each(lambda x: Ball(flushable(Ball(float(x)).value)), array)


def _in_range(array: Array, what: str) -> Array:
    huge = ARITHMETIC.get().huge

    def checked(x: Real) -> Real:
        return (
            x
            if type(x) is Undefined or abs(x.ball.mid()) <= huge
            else Undefined(f"{what} overflows")
        )

    return _each(checked, array)


def _run(program: Program, inputs: Mapping[str, Array], dtype: str) -> Array:
    known = dict(inputs)

    def value(node: Node) -> Array:
        if node.op == "name":
            return known[node.options["name"]]
        if node.op == "number":
            return _exact(np.asarray(node.options["value"], dtype))
        entry = OPERATIONS[node.op]
        result = np.asarray(EVALUATORS[node.op]([value(x) for x in node.operands], node), object)
        assert result.shape == node.shape, node.op
        return result if node.boolean else _in_range(result, f"`{entry.syntax or node.op}`")

    # NumPy reads the processor's flags after its loops, and flint's arithmetic can set them.
    with np.errstate(all="ignore"):
        for name, node in program.assignments.items():
            known[name] = value(node)
        return value(program.result)


def _transformed(below: Function, layer: Layer, level: int, wrt: Sequence[Array]) -> list[Array]:
    directions = [_exact(direction) for direction in layer.directions]
    match layer.transform:
        case "jit":
            return below(wrt)
        case "vmap":
            rows = [below([x[n, ...] for x in wrt]) for n in range(len(wrt[0]))]
            return [np.stack(parts) for parts in zip(*rows, strict=True)]
        case "jvp":
            pairs = zip(wrt, directions, strict=True)
            seeded = [_each(lambda x, dx: Dual(level, x, {0: dx}), *pair) for pair in pairs]
            return [_each(lambda y: _slope(y, level, 0), part) for part in below(seeded)]
        case "vjp":

            def weighted(x: Sequence[Array]) -> list[Array]:
                pairs = zip(below(x), directions, strict=True)
                sums = [
                    linear.inner(list(part.flat), list(weights.flat)) for part, weights in pairs
                ]
                return [np.asarray(total(sums), object)]

            return _jacobian(weighted, level, wrt)
        case "hessian":
            return _jacobian(partial(_jacobian, below, level), level - 1, wrt)
    return _jacobian(below, level, wrt)


def _jacobian(below: Function, level: int, wrt: Sequence[Array]) -> list[Array]:
    counter = count()
    keys = [_each(lambda _: next(counter), x) for x in wrt]
    pairs = zip(wrt, keys, strict=True)
    seeded = [_each(lambda x, key: Dual(level, x, {key: ONE}), *pair) for pair in pairs]
    return [
        _each(lambda y, key: _slope(y, level, key), part.reshape(part.shape + (1,) * k.ndim), k)
        for part in below(seeded)
        for k in keys
    ]


def _slope(y: Real, level: int, key: int) -> Real:
    if type(y) is Dual and y.level == level:
        return y.slopes.get(key, ZERO)
    return y if type(y) is Undefined else ZERO
