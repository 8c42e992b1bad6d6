"""Apply a plan's transforms to a function of the reference's arrays."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from adbench.language.plan import Layer
from adbench.language.program import Shape
from adbench.reference import rounded
from adbench.reference.arithmetic import ARITHMETIC, Grid
from adbench.reference.arrays import Array, Arrays, constant, take
from adbench.reference.differentiation import Linearized
from adbench.reference.selection import from_batch, join, only, to_batch, undefined

# From the `wrt` inputs to the parts of the result.
Function = Callable[[Arrays], list[Array]]

_BATCH_AXES = {"vmap": 1, "jacfwd": 1, "jacrev": 1, "hessian": 1}
# A Jacobian is taken in the framework's mode, unless that needs this many more directions.
_MOST_EXTRA_DIRECTIONS = 64


def batch_axes(layers: Sequence[Layer]) -> int:
    return sum(_BATCH_AXES.get(x.transform, 0) + (x.transform == "hessian") for x in layers)


def transformed(function: Function, layers: Sequence[Layer]) -> Function:
    """`layers` are innermost first, and the innermost have the last batch axes."""
    end = len(ARITHMETIC.get().unbatched)
    for depth, layer in enumerate(layers):
        inner = range(end - batch_axes(layers[:depth]), end)
        match layer.transform:
            case "vmap":
                function = partial(_vmap, function, inner.start - 1)
            case "jvp":
                function = partial(_jvp, function, layer)
            case "grad" | "vjp":
                function = partial(_vjp, function, layer, inner)
            case "jacfwd" | "jacrev":
                function = partial(_jacobian, function, layer.transform == "jacrev", inner)
            case "hessian":
                function = partial(_jacobian, function, True, inner)
                function = partial(_jacobian, function, False, range(inner.start - 1, end))
    return function


def _vmap(below: Function, axis: int, wrt: Arrays) -> list[Array]:
    parts = below([to_batch(x, axis) for x in wrt])
    return [from_batch(part, axis, wrt[0].shape[0]) for part in parts]


def _jvp(below: Function, layer: Layer, wrt: Arrays) -> list[Array]:
    at = Linearized(lambda xs: _joined(below(xs)), wrt)
    tangent = at.forward([constant(direction) for direction in layer.directions])
    return _split(_where_defined(tangent, at.value, at.value.size), layer.parts)


def _vjp(below: Function, layer: Layer, inner: range, wrt: Arrays) -> list[Array]:
    at = Linearized(lambda xs: _joined(below(xs)), wrt, inner)
    weights = _joined([constant(direction) for direction in layer.directions or [np.ones(())]])
    return _split(_where_defined(_joined(at.reverse(weights)), at.value, 1), layer.parts)


def _jacobian(below: Function, reverse: bool, inner: range, wrt: Arrays) -> list[Array]:
    """All its directions are one batch."""
    shapes: list[Shape] = []

    def flat(xs: Arrays) -> Array:
        parts = below(xs)
        shapes.extend(part.shape for part in parts)
        return join(parts)

    at, axis = Linearized(flat, wrt, inner), inner.start - 1
    height, width = at.value.size, sum(x.size for x in wrt)
    if abs(height - width) > _MOST_EXTRA_DIRECTIONS:
        reverse = height < width
    count = height if reverse else width
    ARITHMETIC.get().spend(count * count)
    units = to_batch(only(constant(np.eye(count)), np.eye(count, dtype=bool).ravel()), axis)
    if reverse:
        matrix = from_batch(join(at.reverse(units)), axis, count)
    else:
        matrix = from_batch(at.forward(_split(units, [x.shape for x in wrt])), axis, count).T
    matrix = _where_defined(matrix, at.value, height)
    rows = np.split(
        matrix.places(), np.cumsum([math.prod(shape) for shape in shapes[:-1]], dtype=int)
    )
    columns = np.cumsum([x.size for x in wrt[:-1]], dtype=int)
    return [
        take(matrix, block.ravel(), shape + x.shape)
        for shape, band in zip(shapes, rows, strict=True)
        for x, block in zip(wrt, np.split(band, columns, 1), strict=True)
    ]


def _where_defined(derivative: Array, value: Array, rows: int) -> Array:
    """A result has no derivative at all if it has no value, or lacks one in any direction."""
    if not (reason := value.base.reason or derivative.base.reason):
        return derivative

    def lost(x: rounded.Rounded) -> Grid:
        return np.isnan(x.near).reshape(*x.near.shape[:-1], rows, -1).any(-1)

    mask = (lost(value.base) | lost(derivative.base)).repeat(derivative.size // rows, -1)
    return undefined(derivative, mask, reason)


def _joined(parts: Arrays) -> Array:
    return parts[0] if len(parts) == 1 else join(parts)


def _split(whole: Array, shapes: Sequence[Shape]) -> list[Array]:
    if len(shapes) == 1:
        return [whole.reshape(shapes[0])]
    ends = np.cumsum([0, *map(math.prod, shapes)])
    return [take(whole, np.arange(ends[n], ends[n + 1]), shape) for n, shape in enumerate(shapes)]
