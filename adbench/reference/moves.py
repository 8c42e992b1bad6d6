"""Rearrange and pick the elements of `Rounded` arrays, which rounds nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adbench.language.program import Shape
from adbench.reference.arithmetic import ARITHMETIC, SAMPLES, Grid
from adbench.reference.rounded import NAN, ZERO, Rounded, reason_for

# In an index, this stands for an element that is absent.
ABSENT = -1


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
    result = Rounded(shape, picked(x.exact), near, picked(x.error), present, reason_for(near, x))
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
        reason_for(near, a, b),
    )


def only(x: Rounded, mask: Grid) -> Rounded:
    """Absent where `mask` is false."""
    near = np.where(mask, x.near, 0.0)
    exact, error = np.where(mask, x.exact, ZERO), np.where(mask, x.error, 0.0)
    return Rounded(x.shape, exact, near, error, mask & x.mask(), reason_for(near, x))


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
        reason_for(near, *parts),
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
