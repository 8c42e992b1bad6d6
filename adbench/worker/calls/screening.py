"""Look quickly at one subject in many points, to choose the few that deserve a whole check."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from ...checker.differences import Differences
from ...checker.directions import spans
from ...checker.elements import word_for
from ...checker.errors import FunctionRaised
from ...checker.estimator import Estimator
from ...checker.subject import Direction, Subject, Vector
from ..excerpts import arrays
from .programs import Data, NotOffered

_STEP, _LONG_STEP, _TOLERANCE = 1e-5, 0.05, 2e-3
# These rungs' steps are about 1e-4 and 6e-6.
_RUNGS = 6, 8


class Screen:
    """Raises `NotOffered` if the function cannot be run in float64, which every test here needs."""

    def __init__(self, subject: Subject, seed: int = 0) -> None:
        self.subject, self._random = subject, np.random.default_rng(seed)
        self._estimator = Estimator(subject, subject.value(subject.point))
        if not self._estimator.is_wide:
            raise NotOffered(self._estimator.remarks[0])
        self._has_begun, self._moving = False, set[int]()
        self._holdings = dict.fromkeys([tuple(subject.stops), ()])

    def point_of(self, data: Data) -> Vector:
        point = list(self.subject.point)
        for leaf, name in enumerate(self.subject.names):
            whole, _, part = name.partition(".")
            if arrays.is_array(data.get(whole)):
                numbers = arrays.numbers_of(data[whole])
                point[leaf] = np.array(getattr(numbers, part or "real"), point[leaf].dtype)
        return point

    def direction(self, point: Vector, leaves: Iterable[int]) -> Direction:
        draws = {leaf: self._random.standard_normal(point[leaf].shape) for leaf in leaves}
        return {
            n: np.asarray(spans(point[n]) * np.isfinite(point[n]) * x, point[n].dtype)
            for n, x in draws.items()
        }

    def suspect(
        self, point: Vector, mode: str, compared: Collection[int], *, forward: bool
    ) -> int | None:
        """A leaf whose derivative exists and seems bad. Raises `FunctionRaised`.

        For one that is not `compared`, only a derivative that is not finite is bad.
        """
        gradient = self.subject.gradient(point, mode)
        is_first, self._has_begun = not self._has_begun, True
        for leaf, x in enumerate(point):
            if leaf not in compared and not word_for([gradient[leaf]]):
                self._moving |= {leaf} if gradient[leaf].any() else set()
                continue
            if leaf not in compared and not self.has_value(point):
                return None
            direction = self.direction(point, [leaf])
            terms = np.where(np.isfinite(x), gradient[leaf], 0) * direction[leaf]
            claims = [float(terms.sum(dtype=np.float64))]
            if forward and not isinstance(slope := self.subject.forward(point, direction), str):
                claims.append(slope)
            allowed = _TOLERANCE * float(np.linalg.norm(terms)) + 1e-6
            is_excused = any(
                self._allows(claims, allowed, point, direction, held) for held in self._holdings
            )
            # An argument that never moves the value, as in a random draw of sizes, wants no slope.
            is_wanted = is_first or leaf in self._moving
            if not is_excused and is_wanted and self.has_derivative(point, [leaf]):
                return leaf
        return None

    def _allows(
        self,
        claims: Sequence[float],
        allowed: float,
        point: Vector,
        direction: Direction,
        held: Collection[str],
    ) -> bool:
        """Whether the claims are right, or one step each way already shows that none could be."""
        change = self._estimator.line(point, direction, held)
        if (right := change(_STEP) / _STEP) and all(
            abs(x - right) <= allowed < np.inf for x in claims
        ):
            self._moving |= {*direction}
            return True
        left = change(-_STEP) / -_STEP
        if word_for([right, left]):
            return not held
        self._moving |= {*direction} if right + left else set()
        low, high = sorted([left, right])
        return not word_for(claims) and all(low - allowed <= x <= high + allowed for x in claims)

    def has_derivative(self, point: Vector, leaves: Collection[int]) -> bool:
        """Whether the value is finite all around, has no kink, and has slopes that add up."""
        first, second = (self.direction(point, leaves) for _ in range(2))
        third = {leaf: -first[leaf] - second[leaf] for leaf in leaves}
        # A count of the elements that are not zero shows only when some of them stand still.
        half = {leaf: x * (self._random.random(x.shape) < 0.5) for leaf, x in third.items()}
        slopes, scale = [], 0.0
        for direction in first, second, half, {leaf: third[leaf] - half[leaf] for leaf in leaves}:
            change = self._estimator.line(point, direction, ())
            differences = Differences(change, 0.0, 0.0, is_rough=False)
            coarse, fine = map(differences.estimate, _RUNGS)
            bend = np.nan_to_num(max(abs(change(_LONG_STEP)), abs(change(-_LONG_STEP))), posinf=0)
            scale = max(scale, abs(fine.slope), float(bend) / _LONG_STEP)
            doubts = abs(coarse.slope - fine.slope), fine.error, abs(coarse.gap), abs(fine.gap)
            if not all(doubt <= 1e-4 * scale for doubt in doubts):
                return False
            slopes.append(fine.slope)
        return abs(sum(slopes)) <= 1e-4 * scale

    def has_jump(self) -> bool:
        """Whether a much shorter step changes the value by about as much, on both sides."""
        point = self.subject.point
        return all(near > far / 2 + 1e-9 for near, far in self._changes(point, range(len(point))))

    def moves(self, point: Vector, leaves: Collection[int]) -> bool:
        """Whether they change the value, and far less for a shorter step, as no jump does.

        No change at all shows a jump between the two steps, unless rounding could have hidden it.
        """
        changes = self._changes(point, leaves)
        return any(near < far / 100 and (near or far < 1e-6) for near, far in changes)

    def _changes(self, point: Vector, leaves: Iterable[int]) -> Iterator[tuple[float, float]]:
        """On each side: how far the value moves for a much shorter step, and for the usual one."""
        change = self._estimator.line(point, self.direction(point, leaves), ())
        return ((abs(change(step / 1000)), abs(change(step))) for step in (_STEP, -_STEP))

    def has_value(self, point: Vector) -> bool:
        try:
            return not word_for([self.subject.value(point)])
        except FunctionRaised:
            return False
