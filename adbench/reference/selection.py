"""Primitives that do no arithmetic: they join, pick and mark the elements of arrays."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from adbench.reference import moves, rounded
from adbench.reference.arithmetic import ARITHMETIC, INFINITE, Grid
from adbench.reference.arrays import Array, Arrays, absent, apply, linear, push_sum, take, unchanged
from adbench.reference.rounded import Rounded


def join(parts: Arrays) -> Array:
    """All the elements, as one vector."""
    if len(parts) == 1:
        return parts[0].reshape((parts[0].size,))
    starts = np.cumsum([0, *(x.size for x in parts)])
    return apply(
        lambda *bases: moves.join(bases),
        parts,
        lambda tangents, xs, _: join(
            [t or absent(x.shape) for t, x in zip(tangents, xs, strict=True)]
        ),
        lambda n, c, xs, _: take(c, np.arange(starts[n], starts[n + 1]), xs[n].shape),
    )


def assembled(parts: Arrays, move: Callable[[list[Grid]], Grid]) -> Array:
    """`move` is any NumPy function that puts the elements of several arrays together."""
    places, start = [], 0
    for x in parts:
        places.append(x.places() + start)
        start += x.size
    index = move(places)
    return take(join(parts), index.ravel(), index.shape)


def only(x: Array, mask: Grid) -> Array:
    """Absent where `mask` is false. A mask is flat, with or without batch axes."""
    return linear(lambda base: moves.only(base, mask), x, lambda c: only(c, mask))


def choose(mask: Grid, yes: Array, no: Array) -> Array:
    def push(tangents: Sequence[Array | None], *_: object) -> Array:
        a, b = tangents
        if a and b:
            return choose(mask, a, b)
        return only(a, mask) if a else only(b, ~mask)  # type: ignore[arg-type]

    return apply(
        partial(moves.choose, mask),
        (yes, no),
        push,
        lambda n, c, *_: only(c, ~mask if n else mask),
    )


def amended(x: Array, change: Callable[[Rounded], Rounded]) -> Array:
    """Changes what is known of the numbers, and leaves their derivatives."""
    return apply(change, (x,), push_sum, unchanged)


def undefined(x: Array, mask: Grid, reason: str) -> Array:
    return amended(x, lambda base: moves.undefined(base, mask, reason)) if mask.any() else x


def bounded(x: Array, what: str, *, may_be_infinite: bool = False) -> Array:
    """As the framework holds it, in the dtype: undefined where it overflows."""
    arithmetic, sizes = ARITHMETIC.get(), np.abs(x.base.near)
    if may_be_infinite and arithmetic.has_infinity:
        sizes[sizes > INFINITE / 2] = 0
    largest = np.fmax.reduce(sizes, None)
    if largest > arithmetic.huge:
        rounded.question(x.base.exact[sizes > arithmetic.huge])
        x = undefined(x, sizes > arithmetic.huge, f"{what} overflows")
    arithmetic.largest = max(arithmetic.largest, largest)
    layer = x
    while layer.tape:
        layer.bounded, layer = True, layer.primal
    return x


def to_batch(x: Array, axis: int) -> Array:
    return linear(partial(moves.to_batch, axis=axis), x, lambda c: from_batch(c, axis, x.shape[0]))


def from_batch(x: Array, axis: int, length: int) -> Array:
    return linear(lambda base: moves.from_batch(base, axis, length), x, lambda c: to_batch(c, axis))
