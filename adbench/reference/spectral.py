"""Matrix functions that are found by iteration.

Radii would grow with every step, so each is solved first for the bare values. A correction in
the reference's numbers then gives it its radius and its first two derivatives.
"""

from contextlib import suppress
from itertools import combinations

import numpy as np
from flint import arb, arb_mat

from adbench.reference import kinks, linear, smooth
from adbench.reference.linear import Array
from adbench.reference.numbers import Ball, Dual, Real, Undefined, first_undefined, total

_SETTLED = 2.0**-150
_MOST_STEPS = 100


def _bare(matrix: Array) -> arb_mat:
    return arb_mat([[x.ball.mid() for x in row] for row in matrix])


def _constant(matrix: arb_mat) -> Array:
    return np.array([[Ball(x.mid()) for x in row] for row in matrix.tolist()], object)


def _largest(matrix: arb_mat) -> arb:
    return max(abs(x.mid()) for x in matrix.entries())


def _rotate(rows: list[list[arb]], i: int, j: int, angle: arb) -> None:
    sin, cos = angle.mid().sin_cos()
    for row in rows:
        row[i], row[j] = (cos * row[i] - sin * row[j]).mid(), (sin * row[i] + cos * row[j]).mid()


def _eigenvectors(matrix: Array) -> Array:
    """By Jacobi rotations."""
    work, vectors = _bare(matrix).tolist(), _bare(linear.identity(len(matrix))).tolist()
    negligible, pairs = _largest(_bare(matrix)) * _SETTLED, list(combinations(range(len(work)), 2))
    while left := [(i, j) for i, j in pairs if abs(work[i][j]) > negligible]:
        for i, j in left:
            gap = work[j][j] - work[i][i]
            angle = (2 * work[i][j] / gap).atan() / 2 if gap != 0 else arb.pi() / 4
            _rotate(work + vectors, i, j, angle)
            work = [list(column) for column in zip(*work, strict=True)]
            _rotate(work, i, j, angle)
    return _constant(arb_mat(vectors))


def eigenvalues(matrix: Array) -> Array:
    """Of the symmetric matrix with this lower triangle, rising."""
    size = len(matrix)
    symmetric = np.where(np.tri(size, dtype=bool), matrix, matrix.T)
    if undefined := first_undefined(symmetric.flat):
        return np.full(size, undefined, object)
    vectors = _eigenvectors(symmetric)
    turned = linear.matmul(vectors.T, linear.matmul(np.array(linear.blurred(symmetric)), vectors))

    def shift(i: int, j: int) -> Real:
        gap = turned[i, i] - turned[j, j]
        if type(turned[i, j]) is not Dual:
            return Ball(arb(0, abs(turned[i, j].ball)))
        return turned[i, j] * turned[i, j] / gap if gap.ball != 0 else Undefined("eigenvalues tie")

    values = [
        total([turned[i, i], *(shift(i, j) for j in range(size) if j != i)]) for i in range(size)
    ]
    return linear.normwise(np.array(kinks.sort(values), object))


def singular_values(matrix: Array) -> Array:
    tall = matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T
    return np.array(
        [smooth.sqrt(x) for x in eigenvalues(linear.matmul(tall.T, tall))[::-1]], object
    )


def square_root(matrix: Array) -> Array:
    """The principal root, by the iteration of Denman and Beavers."""
    size, identity = len(matrix), linear.identity(len(matrix))
    root, inverse, settled = _bare(matrix), _bare(identity), False
    with suppress(ZeroDivisionError):
        for _ in range(_MOST_STEPS):
            previous = root
            root, inverse = ((root + inverse.inv()) / 2).mid(), ((inverse + root.inv()) / 2).mid()
            if settled := _largest(root - previous) < _largest(root) * _SETTLED:
                break
    if not settled:
        return np.full(matrix.shape, Undefined("a matrix has no real, smooth square root"), object)
    result = _constant(root)
    sylvester = np.kron(result, identity) + np.kron(identity, result.T)
    target = np.array(linear.blurred(matrix))
    # Each of Newton's steps makes one more derivative right.
    for _ in range(2):
        step = linear.solve(sylvester, (target - linear.matmul(result, result)).ravel())
        result = result + step.reshape(size, size)
    return linear.normwise(result)
