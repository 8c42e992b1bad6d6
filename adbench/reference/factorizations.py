"""The exact values of matrix functions, for one matrix of balls.

Each also gets `blur`: how far rounding may have moved each entry.
"""

import math
from contextlib import suppress
from itertools import combinations

import numpy as np
from flint import arb, arb_mat, ctx

from adbench.reference.arithmetic import ARITHMETIC, Grid
from adbench.reference.rounded import ZERO

_MOST_STEPS = 100

_middles = np.frompyfunc(arb.mid, 1, 1)


class Undefined(Exception):
    """The function has no smooth value within rounding of this matrix. The text says why."""


def _flint(matrix: Grid) -> arb_mat:
    ARITHMETIC.get().spend(matrix.size, len(matrix))
    return arb_mat(matrix.tolist())


def _numpy(matrix: arb_mat) -> Grid:
    return np.array(matrix.tolist(), object)


def _largest(matrix: Grid) -> arb:
    return max(abs(x.mid()) for x in matrix.flat)


def _own_error(matrix: Grid) -> arb:
    """What the precision and the radii leave unknown of a result that is found by iteration."""
    return len(matrix) * (
        _largest(matrix) * arb(2) ** (24 - ctx.prec) + max(x.rad() for x in matrix.flat)
    )


def inverse(matrix: Grid, blur: Grid) -> Grid:
    with suppress(ZeroDivisionError):
        found = _numpy(_flint(matrix).inv())
        # This is the most by which rounding changes the determinant, relative to its size.
        if np.sum(np.abs(found.astype(float).T) * blur) < 1:
            return found
    raise Undefined("a matrix is singular, or nearly so")


def determinant(matrix: Grid, _: Grid) -> Grid:
    return np.array(_flint(matrix).det())


def cholesky(matrix: Grid, blur: Grid) -> Grid:
    ARITHMETIC.get().spend(matrix.size, len(matrix) / 10)
    lower = np.full(matrix.shape, ZERO)
    for j in range(len(matrix)):
        column = matrix[j:, j] - lower[j:, :j] @ lower[j, :j]
        if not column[0] > blur[j, j]:
            raise Undefined("a matrix is not positive definite, or only just")
        lower[j:, j] = column * column[0].rsqrt()
    return lower


def qr_r(matrix: Grid, blur: Grid) -> Grid:
    """By Householder reflections, with LAPACK's signs. The matrix is not wider than it is tall."""
    ARITHMETIC.get().spend(matrix.size, matrix.shape[1])
    work = matrix.copy()
    for k in range(min(len(work) - 1, work.shape[1])):
        normal, margin = work[k:, k].copy(), blur[k:, k].max()
        # LAPACK skips the reflection, and so the change of sign, when the rest is already zero.
        if not (abs(normal[0]) > margin and any(abs(x) > margin for x in normal[1:])):
            raise Undefined("a sign in R jumps here")
        length = (normal @ normal).sqrt() * (1 if normal[0] > 0 else -1)
        normal[0] += length
        work[k:, k:] -= np.outer(normal, normal @ work[k:, k:] / (length * normal[0]))
        work[k + 1 :, k] = ZERO
    return work[: work.shape[1]]


def eigensystem(matrix: Grid, _: Grid) -> Grid:
    """Of a symmetric matrix: a row of rising eigenvalues, above their vectors as columns.

    LAPACK's vectors are refined by Newton's method, and by rotations between close eigenvalues.
    """
    size, error = len(matrix), _own_error(matrix)
    middle, identity = _middles(matrix), _flint(np.eye(size))
    negligible = _own_error(middle)
    scale = _largest(middle)
    start = np.linalg.eigh((middle / (1 if scale.is_zero() else scale)).astype(float))[1]
    vectors = _flint(start)
    for _step in range(_MOST_STEPS):
        excess = (vectors.transpose() * vectors - identity).mid()
        vectors = (vectors - vectors * excess / 2).mid()
        turned = _numpy((vectors.transpose() * _flint(middle) * vectors).mid())
        worst = _largest(np.where(np.eye(size), ZERO, turned))
        if worst <= negligible and _largest(_numpy(excess)) < arb(2) ** (8 - ctx.prec // 2):
            break
        vectors = _turned(turned, _numpy(vectors), max(negligible / size, worst / 2**20))
    else:
        raise Undefined("the eigenvalues did not settle")
    values = turned.diagonal()
    rising = sorted(range(size), key=values.__getitem__)
    gaps = [gap for gap in np.diff(values[rising]) if gap > 4 * error]
    drift = arb(0, error / min(gaps)) if gaps else ZERO
    return np.vstack([values + arb(0, error), _numpy(vectors) + drift])[:, rising]


def _turned(matrix: Grid, vectors: Grid, ignored: arb) -> arb_mat:
    """Vectors in which `matrix`, which is nearly diagonal in these, is more nearly so."""
    pairs = list(combinations(range(len(matrix)), 2))

    def is_close(i: int, j: int) -> bool:
        return not abs(matrix[j, j] - matrix[i, i]) > 1000 * abs(matrix[i, j])

    for i, j in pairs:
        if abs(matrix[i, j]) > ignored and is_close(i, j):
            ARITHMETIC.get().spend(len(matrix), 5)
            gap = matrix[j, j] - matrix[i, i]
            angle = (2 * matrix[i, j] / gap).atan() / 2 if gap != 0 else arb.pi() / 4
            sin, cos = angle.mid().sin_cos()
            for columns in vectors, matrix, matrix.T:
                columns[:, [i, j]] = _middles(columns[:, [i, j]] @ [[cos, sin], [-sin, cos]])
    step = np.eye(len(matrix), dtype=object)
    for i, j in pairs:
        if not is_close(i, j):
            step[i, j] = matrix[i, j] / (matrix[j, j] - matrix[i, i])
            step[j, i] = -step[i, j]
    return (_flint(vectors) * _flint(step)).mid()


def square_root(matrix: Grid, _: Grid) -> Grid:
    """The principal root, by the iteration of Denman and Beavers."""
    root, other = _flint(_middles(matrix)), _flint(np.eye(len(matrix)))
    with suppress(ZeroDivisionError):
        for _step in range(_MOST_STEPS):
            ARITHMETIC.get().spend(matrix.size, 2 * len(matrix))
            previous = root
            root, other = ((root + other.inv()) / 2).mid(), ((other + root.inv()) / 2).mid()
            found = _numpy(root)
            # The error is about the square of the last change.
            if _largest(_numpy(root - previous)) < _largest(found) * arb(2) ** (-ctx.prec // 2):
                condition = _largest(found) * _largest(_numpy(other))
                drift = _own_error(matrix) * _largest(_numpy(other)) * condition
                return found + arb(0, drift * math.sqrt(len(matrix)))
    raise Undefined("a matrix has no real, smooth square root")
