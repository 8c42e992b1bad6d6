"""Sums and matrix products of `Rounded` arrays, which a framework may add up in any order."""

import math

import numpy as np
from flint import arb_mat

from adbench.reference.arithmetic import ARITHMETIC, SAMPLES, Grid
from adbench.reference.moves import take
from adbench.reference.rounded import Rounded, flushable, multiply, reason_for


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
    return flushable(Rounded((rows, columns), exact, near, error, present, reason_for(near, a, b)))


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
