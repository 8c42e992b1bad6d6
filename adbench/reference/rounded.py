"""Arrays of exact numbers, each with samples of the error that rounding would have given it.

Elements are stored flat, along the last axis. Before it comes one batch axis for each `vmap` and
each Jacobian in the plan, of length 1 in an array that is the same throughout that batch.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from flint import arb, arb_mat

from adbench.language.program import Shape
from adbench.reference.arithmetic import ARITHMETIC, SAMPLES, Grid

ZERO, NAN = arb(0), arb("nan")
# In an index, this stands for an element that is absent.
ABSENT = -1

_to_balls = np.frompyfunc(arb, 1, 1)
_is_zero = np.frompyfunc(arb.is_zero, 1, 1)


@dataclass(slots=True, eq=False)
class Rounded:
    shape: Shape
    # FLINT's balls. A radius bounds the reference's own error, and more precision shrinks it.
    exact: Grid
    # The same numbers as doubles.
    near: Grid
    # The samples are along an extra first axis. They are not finite where nothing bounds the error.
    error: Grid
    # False where an element is absent, as is the derivative of a constant. That is a zero which
    # even NaN cannot change: `sqrt(x * x)` has a kink at 0, where `sqrt(relu(-1 - x))` has none.
    present: Grid | None = None
    # Why some elements are NaN.
    reason: str = ""

    def mask(self) -> Grid:
        return np.ones(self.near.shape, bool) if self.present is None else self.present


def constant(values: Grid, shape: Shape, present: Grid | None = None, reason: str = "") -> Rounded:
    """From doubles that have their batch axes."""
    ARITHMETIC.get().spend(values.size)
    error = np.zeros((SAMPLES, *values.shape))
    return Rounded(shape, _to_balls(values), values, error, present, reason)


def flushable(x: Rounded) -> Rounded:
    """Allows for subnormal numbers being flushed to zero, as XLA does. It changes `x`."""
    arithmetic = ARITHMETIC.get()
    small = np.abs(x.near) < arithmetic.tiny
    if x.present is not None:
        small &= x.present
    if np.count_nonzero(small):
        small[small] = ~_is_zero(x.exact[small]).astype(bool)
        x.error = x.error + arithmetic.noise(small * arithmetic.tiny)
    return x


def _reason(near: Grid, *operands: Rounded) -> str:
    for x in operands:
        if x.reason:
            return x.reason if np.isnan(near).any() else ""
    return ""


def add(a: Rounded, b: Rounded, *, of_derivatives: bool = False) -> Rounded:
    """Two values that cancel do so exactly, but two derivatives may not: the other mode of
    differentiation multiplies each by a rounded factor first, and adds them afterwards."""
    arithmetic = ARITHMETIC.get()
    error = a.error + b.error
    arithmetic.spend(error.size // SAMPLES)
    exact = a.exact + b.exact
    near = exact.astype(float)
    size = np.abs(a.near) + np.abs(b.near) if of_derivatives else near
    error += arithmetic.noise(size * arithmetic.unit)
    present = None if a.present is None or b.present is None else a.present | b.present
    return flushable(Rounded(a.shape, exact, near, error, present, _reason(near, a, b)))


def negate(x: Rounded) -> Rounded:
    return Rounded(x.shape, -x.exact, -x.near, -x.error, x.present, x.reason)


def multiply(a: Rounded, b: Rounded) -> Rounded:
    arithmetic = ARITHMETIC.get()
    pairs = np.broadcast(a.near, b.near)
    arithmetic.spend(pairs.size)
    error = a.error * (b.near + b.error) + a.near * b.error
    if a.present is None and b.present is None:
        exact, present = a.exact * b.exact, None
    else:
        present = a.mask() & b.mask()
        exact = np.multiply(a.exact, b.exact, out=np.full(pairs.shape, ZERO), where=present)
        error = np.where(present, error, 0.0)
    near = exact.astype(float)
    error += arithmetic.noise(near * arithmetic.unit)
    return flushable(Rounded(a.shape, exact, near, error, present, _reason(near, a, b)))


def _sum_rounding(magnitudes: Grid, terms: int) -> Grid:
    """For a sum in whatever order a framework adds it up, given the sum of its terms' sizes."""
    arithmetic = ARITHMETIC.get()
    return arithmetic.noise(magnitudes * (arithmetic.unit * max(1, math.sqrt(terms) / 4)))


def total(x: Rounded) -> Rounded:
    """The sums along the last axis."""
    ARITHMETIC.get().spend(x.near.size)
    lanes = (*x.near.shape[:-1], -1, x.shape[-1])
    exact = np.add.reduce(x.exact.reshape(lanes), -1)
    near = exact.astype(float)
    error = np.add.reduce(x.error.reshape(SAMPLES, *lanes), -1)
    error += _sum_rounding(np.add.reduce(np.abs(x.near).reshape(lanes), -1), x.shape[-1])
    present = None if x.present is None else x.present.reshape(lanes).any(-1)
    return flushable(Rounded(x.shape[:-1], exact, near, error, present, x.reason))


def matmul(a: Rounded, b: Rounded) -> Rounded:
    (rows, inner), columns = a.shape, b.shape[1]
    sparse = a.present is not None or b.present is not None
    if sparse and not all(np.isfinite(x.error + x.near).all() for x in (a, b)):
        # Term by term, so that an absent element is not multiplied by NaN.
        ARITHMETIC.get().spend(rows * columns * inner)
        i, j, k = np.indices((rows, columns, inner)).reshape(3, -1)
        terms = (rows, columns, inner)
        return total(multiply(take(a, i * inner + k, terms), take(b, k * columns + j, terms)))

    def left(grid: Grid) -> Grid:
        return grid.reshape(grid.shape[:-1] + a.shape)

    def right(grid: Grid) -> Grid:
        return grid.reshape(grid.shape[:-1] + b.shape)

    batch = tuple(map(max, a.near.shape[:-1], b.near.shape[:-1]))
    ARITHMETIC.get().spend(math.prod(batch) * rows * columns, 1 + inner / 4)
    flat = (*batch, rows * columns)
    exact = _exact_product(left(a.exact), right(b.exact)).reshape(flat)
    near = exact.astype(float)
    error = left(a.error) @ right(b.near + b.error) + left(a.near) @ right(b.error)
    error = error.reshape(SAMPLES, *flat)
    error += _sum_rounding((left(np.abs(a.near)) @ right(np.abs(b.near))).reshape(flat), inner)
    present = (left(a.mask()) @ right(b.mask())).reshape(flat) if sparse else None
    return flushable(Rounded((rows, columns), exact, near, error, present, _reason(near, a, b)))


def _exact_product(a: Grid, b: Grid) -> Grid:
    # FLINT's product is much the faster, once it repays the copying in and out.
    if min(*a.shape[-2:], b.shape[-1]) < 8:
        return a @ b
    products = np.frompyfunc(arb_mat.__mul__, 2, 1)(_matrices(a), _matrices(b))
    entries = np.array([matrix.entries() for matrix in np.ravel(products)], object)
    return entries.reshape(*np.shape(products), a.shape[-2], b.shape[-1])


def _matrices(stack: Grid) -> Grid:
    found = np.empty(stack.shape[:-2], object)
    for at in np.ndindex(found.shape):
        found[at] = arb_mat(stack[at].tolist())
    return found


def reshape(x: Rounded, shape: Shape) -> Rounded:
    return Rounded(shape, x.exact, x.near, x.error, x.present, x.reason)


def take(x: Rounded, index: Grid, shape: Shape) -> Rounded:
    """`index` is flat, or else has batch axes because it differs within a batch."""

    def picked(grid: Grid) -> Grid:
        if index.ndim == 1:
            return grid.take(index, -1)
        return np.take_along_axis(grid, index[(None,) * (grid.ndim - index.ndim)], -1)

    ARITHMETIC.get().spend(x.near.size // x.near.shape[-1] * index.shape[-1], 0.2)
    near = picked(x.near)
    present = None if x.present is None else picked(x.present)
    result = Rounded(shape, picked(x.exact), near, picked(x.error), present, _reason(near, x))
    return only(result, index != ABSENT) if np.minimum.reduce(index, None) == ABSENT else result


def choose(mask: Grid, a: Rounded, b: Rounded) -> Rounded:
    near: Grid = np.where(mask, a.near, b.near)
    ARITHMETIC.get().spend(near.size, 0.2)
    dense = a.present is None and b.present is None
    return Rounded(
        a.shape,
        np.where(mask, a.exact, b.exact),
        near,
        np.where(mask, a.error, b.error),
        None if dense else np.where(mask, a.mask(), b.mask()),
        _reason(near, a, b),
    )


def only(x: Rounded, mask: Grid) -> Rounded:
    """Absent where `mask` is false."""
    near = np.where(mask, x.near, 0.0)
    exact, error = np.where(mask, x.exact, ZERO), np.where(mask, x.error, 0.0)
    return Rounded(x.shape, exact, near, error, mask & x.mask(), _reason(near, x))


def undefined(x: Rounded, mask: Grid, reason: str) -> Rounded:
    """NaN where `mask` is true."""
    return Rounded(
        x.shape,
        np.where(mask, NAN, x.exact),
        np.where(mask, np.nan, x.near),
        np.where(mask, np.nan, x.error),
        None if x.present is None else x.present | mask,
        x.reason or reason,
    )


def question(balls: Grid) -> None:
    """Asks for more precision if a decision rested on any ball that is not known to a few bits."""
    if any(ball.rel_accuracy_bits() < 30 for ball in balls.flat if not ball.is_nan()):
        ARITHMETIC.get().unsure = True


def join(parts: Sequence[Rounded]) -> Rounded:
    """All the elements, as one vector."""
    batch = tuple(map(max, zip(*(x.near.shape[:-1] for x in parts), strict=True)))
    parts = [_stretched(x, batch) for x in parts]
    near = np.concatenate([x.near for x in parts], -1)
    ARITHMETIC.get().spend(near.size, 0.2)
    dense = all(x.present is None for x in parts)
    return Rounded(
        near.shape[-1:],
        np.concatenate([x.exact for x in parts], -1),
        near,
        np.concatenate([x.error for x in parts], -1),
        None if dense else np.concatenate([x.mask() for x in parts], -1),
        _reason(near, *parts),
    )


def _stretched(x: Rounded, batch: Shape) -> Rounded:
    if x.near.shape[:-1] == batch:
        return x
    full = (*batch, x.near.shape[-1])
    return replace(
        x,
        exact=np.broadcast_to(x.exact, full),
        near=np.broadcast_to(x.near, full),
        error=np.broadcast_to(x.error, (SAMPLES, *full)),
        present=None if x.present is None else np.broadcast_to(x.present, full),
    )


def to_batch(x: Rounded, axis: int) -> Rounded:
    """Makes the array's first axis into this batch axis."""
    back = axis - x.near.ndim

    def moved(grid: Grid) -> Grid:
        split = grid.reshape(*grid.shape[:-1], x.shape[0], -1)
        return split.swapaxes(back - 1, -2)[..., 0, :]

    present = None if x.present is None else moved(x.present)
    return Rounded(x.shape[1:], moved(x.exact), moved(x.near), moved(x.error), present, x.reason)


def from_batch(x: Rounded, axis: int, length: int) -> Rounded:
    """Makes this batch axis into the array's first axis."""
    back, batch = axis - x.near.ndim, x.near.shape[:-1]
    x = _stretched(x, (*batch[:axis], length, *batch[axis + 1 :]))

    def moved(grid: Grid) -> Grid:
        swapped = grid[..., None, :].swapaxes(back - 1, -2)
        return swapped.reshape(*swapped.shape[:-2], -1)

    present = None if x.present is None else moved(x.present)
    shape = (length, *x.shape)
    return Rounded(shape, moved(x.exact), moved(x.near), moved(x.error), present, x.reason)
