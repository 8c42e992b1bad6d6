"""Tell rounding from faults, by setting the gradients that users get beside the wide one."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from .scales import magnitude, reach
from .subject import Subject, Vector

_FLOAT32_EPSILON = 2.0**-23


class Rounding:
    def __init__(
        self, subject: Subject, wide: Vector, plain: Vector, compiled: Vector | None
    ) -> None:
        self._subject, self._wide, self._plain, self._compiled = subject, wide, plain, compiled
        self._notable = max(0.01, 16 * subject.epsilon)

    def noise(self) -> list[float]:
        """For each leaf, how far the better of the real gradients usually is from the wide one."""
        real = [self._plain, self._compiled or self._plain]
        return [
            min(
                float(np.median(abs(g[leaf] - wide)[(wide != 0) | (wide == 0).all()])) for g in real
            )
            for leaf, wide in enumerate(self._wide)
        ]

    def miscompiled(self) -> list[int]:
        """The leaves that compiling moves by far more than rounding does."""
        if self._compiled is None:
            return []
        apart, usual = _distances(self._compiled, self._wide), _distances(self._plain, self._wide)
        sizes = [magnitude(part) for part in self._wide]
        leaves = [
            leaf
            for leaf, distance in enumerate(apart)
            if distance > max(self._notable / 3 * sizes[leaf], 30 * usual[leaf], 1e-5 * max(sizes))
        ]
        if leaves:
            shaken = self._shaken(self._subject.gradient, self._plain)
            leaves = [n for n in leaves if apart[n] > 10 * max(shaken[n], self._sensitivity[n])]
        return leaves

    def ruined(self, value: float) -> dict[int, float]:
        """The leaves whose gradient is lost to overflow or cancellation, each with its error.

        That is more than the rounding of the arguments explains, and it matters: a saturated
        unit's slope has no right digit either, but is nothing beside the rest.
        """
        apart = _distances(self._plain, self._wide)
        reaches = [reach(leaf) for leaf in self._subject.point]
        largest = max(magnitude(part) * r for part, r in zip(self._wide, reaches))
        least = max(self._notable * largest, 1000 * _FLOAT32_EPSILON * max(abs(value), 1))
        return {
            leaf: distance / max(magnitude(self._wide[leaf]), magnitude(self._plain[leaf]))
            for leaf, distance in enumerate(apart)
            if distance * reaches[leaf] > least and distance > 10 * self._sensitivity[leaf]
        }

    @cached_property
    def _sensitivity(self) -> list[float]:
        return self._shaken(self._subject.wide_gradient, self._wide)

    def _shaken(self, gradient_at: Callable[[Vector], Vector], usual: Vector) -> list[float]:
        """How far each leaf's gradient moves when the last digits of the arguments change."""
        random, point, found = np.random.default_rng(0), self._subject.point, []
        size = 4 * max(self._subject.epsilon, _FLOAT32_EPSILON)
        for _ in range(3):
            shakes = [size * random.standard_normal(leaf.shape) for leaf in point]
            # Both ways, so that one of them crosses any kink that rounding could.
            for sign in 1, -1:
                moved = [leaf * (1 + sign * shake) for leaf, shake in zip(point, shakes)]
                found.append(_distances(gradient_at(moved), usual))
        return [max(distances) for distances in zip(*found)]


def _distances(one: Vector, other: Vector) -> list[float]:
    return [magnitude(np.asarray(a - b)) for a, b in zip(one, other)]
