"""Sums, moments and linear algebra, on arrays of the reference's numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import arb

from adbench.reference import smooth
from adbench.reference.numbers import (
    ARITHMETIC,
    ONE,
    ZERO,
    Ball,
    Real,
    Undefined,
    first_undefined,
    total,
)

Array = np.ndarray[Any, Any]
Rows = list[list[Real]]

# A block this small is expanded by cofactors even when it is singular.
_MOST_COFACTORS = 6


def mean(terms: Sequence[Real]) -> Real:
    return total(terms) / Ball(len(terms))


def variance(terms: Sequence[Real], ddof: int) -> Real:
    centre = mean(terms)
    deviations = [term - centre for term in terms]
    return total([d * d for d in deviations]) / Ball(len(terms) - ddof)


def inner(left: Sequence[Real], right: Sequence[Real]) -> Real:
    return total([a * b for a, b in zip(left, right, strict=True)])


def matmul(a: Array, b: Array) -> Array:
    rows, columns = a.reshape(-1, a.shape[-1]).tolist(), b.reshape(len(b), -1).T.tolist()
    products = [inner(row, column) for row in rows for column in columns]
    return np.array(products, object).reshape(a.shape[:-1] + b.shape[1:])


def blurred(matrix: Array) -> Rows:
    """A factorisation answers for a nearby matrix, in which even a zero may have moved."""
    rows: Rows = matrix.tolist()
    if first_undefined(matrix.flat):
        return rows
    sizes = [[abs(x.ball.mid()) for x in row] for row in rows]
    across, down = [max(row) for row in sizes], [max(c) for c in zip(*sizes, strict=True)]
    epsilon = ARITHMETIC.get().epsilon
    return [
        [x + Ball(arb(0, min(across[i], down[j]) * epsilon)) for j, x in enumerate(row)]
        for i, row in enumerate(rows)
    ]


def normwise(result: Array) -> Array:
    """A factorisation's rule mixes all its elements, so each gets the rounding of the others.

    That holds even for a derivative that is zero by the structure of the problem.
    """
    rounding = Ball(arb(0, ARITHMETIC.get().epsilon))
    noise = total([rounding * x for x in result.flat])
    return np.array([x if x is ZERO else x + noise for x in result.flat]).reshape(result.shape)


def _without(row: list[Real], pivot_row: list[Real], column: int) -> list[Real]:
    factor = row[column] / pivot_row[column]
    return [
        x - factor * p for j, (x, p) in enumerate(zip(row, pivot_row, strict=True)) if j != column
    ]


def solve(matrix: Array, right: Array) -> Array:
    sides = right.reshape(len(right), -1).tolist()
    rows = [row + side for row, side in zip(blurred(matrix), sides, strict=True)]
    pivots = []
    while rows:
        pivot = rows.pop(max(range(len(rows)), key=lambda i: abs(rows[i][0].ball.mid())))
        if not pivot[0].ball != 0:  # noqa: SIM202 (between balls, != means "certainly differs")
            fault = first_undefined(pivot) or Undefined("a matrix is singular, or nearly so")
            return np.full(right.shape, fault, object)
        rows = [_without(row, pivot, 0) for row in rows]
        pivots.append(pivot)
    solution: Rows = []
    for pivot in reversed(pivots):
        known, rest = pivot[1 : 1 + len(solution)], pivot[1 + len(solution) :]
        columns = ([row[j] for row in solution] for j in range(len(rest)))
        line = [(r - inner(known, c)) / pivot[0] for r, c in zip(rest, columns, strict=True)]
        solution.insert(0, line)
    return np.array(solution, object).reshape(right.shape)


def diagonal(vector: Array, offset: int = 0) -> Array:
    size = len(vector) + abs(offset)
    matrix = np.full((size, size), ZERO, object)
    matrix[np.eye(size, k=offset, dtype=bool)] = vector
    return matrix


def identity(size: int) -> Array:
    return diagonal(np.full(size, ONE, object))


def inverse(matrix: Array) -> Array:
    return solve(matrix, identity(len(matrix)))


def tridiagonal_solve(lower: Array, middle: Array, upper: Array, right: Array) -> Array:
    return solve(diagonal(lower[1:], -1) + diagonal(middle) + diagonal(upper[:-1], 1), right)


def determinant(matrix: Array) -> Real:
    return first_undefined(matrix.flat) or _determinant(blurred(matrix))


def _determinant(rows: Rows) -> Real:
    """It is a polynomial, and so is smooth at a singular matrix too, where there is no pivot."""
    size = len(rows)
    if size == 1:
        return rows[0][0]
    i, j = max(np.ndindex(size, size), key=lambda at: abs(rows[at[0]][at[1]].ball.mid()))
    pivot = rows[i][j]
    if size > 2 and abs(pivot.ball.mid()) > 100 * pivot.ball.rad():
        rest = _determinant([_without(row, rows[i], j) for row in rows[:i] + rows[i + 1 :]])
        return -pivot * rest if (i + j) % 2 else pivot * rest
    if size > _MOST_COFACTORS:
        return Undefined(f"a determinant is short of full rank by more than {_MOST_COFACTORS}")
    minors = [_determinant([row[:j] + row[j + 1 :] for row in rows[1:]]) for j in range(size)]
    return inner([-x if j % 2 else x for j, x in enumerate(rows[0])], minors)


def cholesky(matrix: Array) -> Array:
    """Reads only the lower triangle, as NumPy does."""
    size = len(matrix)
    rows: Rows = [[ZERO for _ in range(size)] for _ in range(size)]
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j] - inner(rows[i][:j], rows[j][:j])
            if i == j and not rest.ball > 0:
                return np.full(matrix.shape, Undefined("a matrix is not positive definite"), object)
            rows[i][j] = smooth.sqrt(rest) if i == j else rest / rows[j][j]
    return normwise(np.array(rows, object))


def qr_r(matrix: Array) -> Array:
    """By Householder reflections, with LAPACK's signs."""
    height, width = matrix.shape
    work = np.array(blurred(matrix), object)
    for k in range(min(height - 1, width)):
        column = work[k:, k].tolist()
        # LAPACK skips the reflection, and so the change of sign, when the rest is already zero.
        if not (column[0].ball != 0 and any(x.ball != 0 for x in column[1:])):
            return np.full((min(height, width), width), Undefined("a sign in R jumps here"), object)
        length = smooth.root_of_squares(column)
        length = length if column[0].ball > 0 else -length
        normal = [column[0] + length, *column[1:]]
        for j in range(k + 1, width):
            share = inner(normal, work[k:, j].tolist()) / (length * normal[0])
            work[k:, j] = [x - share * n for x, n in zip(work[k:, j], normal, strict=True)]
        work[k:, k] = [-length] + [ZERO] * (height - k - 1)
    return normwise(work[: min(height, width)])
