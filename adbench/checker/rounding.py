"""Measure how far rounding moves a gradient, and take out of it only that much."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .directions import is_large, magnitude, slope_along, spans
from .errors import FunctionRaised
from .subject import FLOAT32_EPSILON, REVERSE, Array, Direction, Subject, Vector

_RUNS = 6
# The range of that many samples is about 2.5 standard deviations.
_RANGES = 3


def _samples(
    subject: Subject, point: Vector, *, in_operations: bool
) -> Iterator[tuple[float, Vector]]:
    """Values and gradients with the last digits of the leaves changed, and maybe of each result."""
    for run in range(_RUNS):
        # Both ways, so that one of them crosses any kink that rounding could.
        random, sign = np.random.default_rng(run // 2), (-1) ** run
        shaken = []
        for x, epsilon in zip(point, subject.epsilons):
            size = sign * epsilon * (4 if epsilon <= FLOAT32_EPSILON else 1)
            # Never so little that it is rounded away, and the point itself passes for a sample.
            change = np.asarray(random.random(x.shape, x.dtype))
            change -= 0.5
            change += np.copysign(x.dtype.type(0.4), change)
            change *= 1.5 * size
            change *= x
            shaken.append(np.add(x, change, out=change))
        try:
            if in_operations:
                yield subject.rerounded(shaken, run)
            else:
                yield 0.0, subject.gradient(shaken, REVERSE)
        except FunctionRaised:
            continue


def _range(numbers: list[float]) -> float:
    finite = [x for x in numbers if np.isfinite(x)]
    return max(finite, default=0) - min(finite, default=0)


def value_spread(subject: Subject) -> float:
    """How far rounding moves the value."""
    values = [value for value, _ in _samples(subject, subject.point, in_operations=True)]
    if not subject.may_draw_anew:
        return _range(values)
    # A jump that rounding crosses is left out, since other draws would hide behind it.
    gaps = np.diff(sorted(filter(np.isfinite, values)))
    return float(gaps.size * np.median(gaps)) if gaps.size else 0.0


class Claim:
    """A real gradient, as it is put to the test.

    An element that differs from the wide gradient's by no more than rounding is replaced by that,
    so that differences can test it sharply. Every other element stands as the user gets it.
    """

    def __init__(
        self, subject: Subject, point: Vector, real: Vector, wide: Vector | None, tolerance: float
    ) -> None:
        self._subject, self.point, self.real, self.wide = subject, point, real, wide
        self.gradient = list(wide or real)
        # For each leaf, the elements that rounding has not been shown to explain.
        odd = {n: self._odd(n, tolerance) for n in range(len(real))} if wide else {}
        # How many elements were replaced only because their gap is small beside their leaf.
        self.excused = 0
        if is_large(point):
            self._excuse_small(odd, tolerance)
        for in_operations in False, True:
            if odd := {leaf: mask for leaf, mask in odd.items() if mask.any()}:
                spreads = self._spreads(list(odd), in_operations=in_operations)
                odd = {n: mask & ~(self.gap(n) <= _RANGES * spreads[n]) for n, mask in odd.items()}
        for leaf, mask in odd.items():
            self.gradient[leaf] = np.where(mask, real[leaf], self.gradient[leaf])

    def gap(self, leaf: int) -> Array:
        """How far each element of the claim is from the real one."""
        difference = np.asarray(self.real[leaf] - self.gradient[leaf])
        return np.abs(difference, out=difference)

    def _odd(self, leaf: int, tolerance: float) -> Array:
        """A sum is rounded by a few units of its terms, which the leaf's largest element shows."""
        span, size = spans(self.point[leaf]), abs(self.gradient[leaf])
        epsilon = min(self._subject.epsilons[leaf], FLOAT32_EPSILON)
        usual = 16 * epsilon * float(np.nanmax(size * span, initial=0)) / span
        least = np.finfo(self.real[leaf].dtype).tiny
        return np.asarray(~(self.gap(leaf) <= np.maximum(tolerance / 4 * size, usual) + least))

    def _excuse_small(self, odd: Direction, tolerance: float) -> None:
        """In a large model, measuring the rounding would take minutes."""
        for leaf, mask in odd.items():
            is_small = mask & (self.gap(leaf) <= tolerance * abs(self.gradient[leaf]).max())
            self.excused += int(np.count_nonzero(is_small))
            mask &= ~is_small

    def _spreads(self, leaves: list[int], *, in_operations: bool) -> Direction:
        """For each element of these leaves, the range over which rounding moves it."""
        low: Direction = {}
        high: Direction = {}
        for _, gradient in _samples(self._subject, self.point, in_operations=in_operations):
            for leaf in leaves:
                low[leaf] = np.fmin(low.get(leaf, np.nan), gradient[leaf])
                high[leaf] = np.fmax(high.get(leaf, np.nan), gradient[leaf])
        return {leaf: high.get(leaf, 0) - low.get(leaf, 0) for leaf in leaves}

    @cached_property
    def _gradients(self) -> list[Vector]:
        return [gradient for _, gradient in _samples(self._subject, self.point, in_operations=True)]

    def rounding_along(self, direction: Direction) -> float:
        """The most that rounding is shown to move the real slope in this direction."""
        return _RANGES * _range([slope_along(gradient, direction) for gradient in self._gradients])

    def ruined(self, value: float) -> dict[int, float]:
        """The leaves whose gradient is lost to cancellation, each with its error.

        It must matter: a saturated unit's slope has no right digit either, but is nothing beside
        the rest.
        """
        notable = max(0.02, 16 * self._subject.epsilon)
        lengths = [magnitude(x) or 1.0 for x in self.point]
        sizes = list(map(magnitude, self.gradient))
        largest = max(size * length for size, length in zip(sizes, lengths))
        least = max(notable * largest, 1000 * FLOAT32_EPSILON * max(abs(value), 1))
        gaps = {leaf: magnitude(self.gap(leaf)) for leaf in range(len(sizes))}
        return {
            leaf: gap / max(sizes[leaf], magnitude(self.real[leaf]))
            for leaf, gap in gaps.items()
            if gap * lengths[leaf] > least
        }
