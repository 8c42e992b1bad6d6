"""Choose whose differences estimate a slope: the wide values', if they match the real ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np

from .directions import spans
from .errors import FunctionRaised
from .rounding import value_spread
from .subject import FLOAT64_EPSILON, REVERSE, Direction, Subject, Vector, moved

# Over a step of this size, the real and the wide value must change alike to this share.
_STEP, _ALIKE = 0.02, 1e-3


class Estimator:
    def __init__(self, subject: Subject, value: float) -> None:
        self.subject, self.value = subject, value
        wide = subject.wide_value()
        # Why the real function's own values must serve, or nothing if the wide ones do.
        self._narrow_reason = wide if isinstance(wide, str) else self._disagreement(wide)
        self.is_wide = self._has_gradient = not self._narrow_reason

    def _disagreement(self, wide: float) -> str:
        if not self._is_rounding(abs(wide - self.value)):
            return f"in float64 its value is {wide:.6g}, and not {self.value:.6g}"
        if self.subject.may_draw_anew and self._differs_nearby():
            return "in float64 it draws other random numbers"
        return ""

    def _is_rounding(self, distance: float) -> bool:
        is_near = distance <= 30 * self.subject.epsilon * abs(self.value)
        # Underflow leaves nothing for rounding to spread.
        return is_near or distance < 1e-37 or distance <= 4 * self._spread

    @cached_property
    def _spread(self) -> float:
        return value_spread(self.subject)

    def _differs_nearby(self) -> bool:
        """At one input, such as zeros, the value may be the same whatever is drawn."""
        subject, point, random = self.subject, self.subject.point, np.random.default_rng(0)
        # Upwards, so that zeros stay inside the domain of a root or a rate.
        direction = {n: spans(x) * random.random(x.shape) for n, x in enumerate(point)}
        try:
            real = subject.value(moved(point, direction, _STEP)) - self.value
            wide = subject.line(point, direction, ())(_STEP)
        except FunctionRaised:
            return False
        allowed = max(_ALIKE, subject.epsilon / _STEP) * abs(wide)
        return abs(real - wide) > allowed and not self._is_rounding(abs(real - wide))

    @property
    def remarks(self) -> list[str]:
        reason = self._narrow_reason
        return [f"the differences were taken in its own type, since {reason}"] if reason else []

    @property
    def spacing(self) -> float:
        """That of the type in which its values are computed."""
        return FLOAT64_EPSILON if self.is_wide else self.subject.epsilon

    @property
    def is_rough(self) -> bool:
        return self.subject.is_rough or not self.is_wide

    @property
    def can_hold(self) -> bool:
        return self.is_wide and self.subject.can_hold

    def wide_gradient(self, point: Vector) -> Vector | None:
        """None if there is none, as when a custom rule takes only float32."""
        if self._has_gradient:
            try:
                return self.subject.wide_gradient(point)
            except FunctionRaised:
                self._has_gradient = False
        return None

    def best_gradient(self, point: Vector) -> Vector:
        return self.wide_gradient(point) or self.subject.gradient(point, REVERSE)

    def line(
        self, point: Vector, direction: Direction, held: Collection[str]
    ) -> Callable[[float], float]:
        """The change over a step. It is NaN where the function refuses, as outside its domain."""
        subject = self.subject
        if self.is_wide:
            change = subject.line(point, direction, held)
        else:
            base = subject.value(point)

            def change(step: float) -> float:
                return subject.value(moved(point, direction, step)) - base

        def attempt(step: float) -> float:
            try:
                return change(step)
            except FunctionRaised:
                return math.nan

        return attempt
