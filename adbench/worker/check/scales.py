"""How large each leaf and its gradient are, and directions in which all of them count alike.

In a plain random direction, one scalar is drowned by 90,000 weights. In these, an error of 1% in
any one leaf moves the slope by 1% of a known `unit`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .subject import Array, Direction, Vector

# The leaves of one direction take steps that differ by at most this factor.
_WIDEST_TIER = 100


def magnitude(array: Array) -> float:
    """The root mean square of its finite elements."""
    sizes = abs(array[np.isfinite(array)])
    largest = float(sizes.max(initial=0))
    return largest and largest * float(np.sqrt(np.mean((sizes / largest) ** 2)))


def reach(leaf: Array) -> float:
    """The length of a step of 1. A leaf near zero says nothing of how far it may go."""
    return max(magnitude(leaf) or 1.0, 1e-3)


def slope_along(gradient: Vector, direction: Direction) -> float:
    return sum(float(np.vdot(gradient[leaf], part)) for leaf, part in direction.items())


def cancellation(direction: Direction) -> float:
    """What float64 itself may lose of a slope, as in the `1 - p` of a saturated softmax."""
    return 1e-13 * sum(float(abs(part).sum()) for part in direction.values())


@dataclass(frozen=True)
class Move:
    """One leaf's part of a direction, and the slope that is typical of it."""

    part: Array
    unit: float


class Scales:
    """`noise` is how far rounding moves each leaf's gradient, in units of the tolerance."""

    def __init__(
        self, point: Vector, gradient: Vector, noise: Sequence[float], value: float
    ) -> None:
        self._point, self._gradient, self.value = point, gradient, value
        self._reach = [reach(leaf) for leaf in point]
        typical = [_typical(part) for part in gradient]
        largest = max(t * (magnitude(x) or 1.0) for t, x in zip(typical, point))
        # Below this, a slope is nothing beside the other leaves' or beside the value itself.
        least = max(1e-6 * largest, 1e-7 * min(abs(value), 1), 1e-10 * abs(value)) or 1e-7
        # A gradient that is all rounding, as in chaos, must not pass for one that is nearly zero.
        most = max(0.1 * largest, 1e-3 * max(abs(value), 1))
        self._typical = [
            max(t, min(n, most / r), least / r) for t, n, r in zip(typical, noise, self._reach)
        ]

    def size(self, leaf: int) -> Array:
        """What each element's error is measured against: itself, or its leaf's usual element."""
        return np.maximum(abs(self._gradient[leaf]), self._typical[leaf])

    def move(self, leaf: int, random: np.random.Generator, *, is_uphill: bool) -> Move:
        """Uphill, the errors of a rule that is off by a factor add up. At random, none can hide."""
        gradient = self._gradient[leaf]
        signs = random.choice([-1.0, 1.0], gradient.shape)
        if is_uphill:
            signs = np.where(gradient == 0, signs, np.sign(gradient))
        each = self._typical[leaf] * self._reach[leaf]
        part = signs * random.uniform(0.5, 1.5, gradient.shape) * each / self.size(leaf)
        count = max(int(np.count_nonzero(gradient)), 1)
        unit = each * (count if is_uphill else count**0.5)
        return Move(np.where(np.isfinite(self._point[leaf]), part, 0.0), unit)

    def tiers(
        self, leaves: Iterable[int], random: np.random.Generator, *, is_uphill: bool
    ) -> list[dict[int, Move]]:
        """The leaves, in a few groups that can each share a direction."""
        moves = {leaf: self.move(leaf, random, is_uphill=is_uphill) for leaf in leaves}
        tiers = []
        while moves:
            least = max(move.unit for move in moves.values()) / _WIDEST_TIER
            tiers.append({n: moves.pop(n) for n in list(moves) if not moves[n].unit < least})
        return tiers


def joined(moves: dict[int, Move]) -> tuple[Direction, float]:
    """One direction, and the unit that each of its leaves then has."""
    unit = min(move.unit for move in moves.values())
    return {leaf: move.part * (unit / move.unit) for leaf, move in moves.items()}, unit


def _typical(gradient: Array) -> float:
    sizes = abs(gradient[gradient != 0])
    return max(float(np.median(sizes)), 0.01 * float(sizes.mean())) if sizes.size else 0.0
