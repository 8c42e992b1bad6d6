"""Arrays of exact numbers, each with samples of the error that rounding would have given it.

Elements are stored flat, along the last axis. Before it comes one batch axis for each `vmap` and
each Jacobian in the plan, of length 1 in an array that is the same throughout that batch.
"""

from dataclasses import dataclass, replace

import numpy as np
from flint import arb

from adbench.language.program import Shape
from adbench.reference.arithmetic import ARITHMETIC, SAMPLES, Grid

ZERO, NAN = arb(0), arb("nan")

_to_balls = np.frompyfunc(arb, 1, 1)
_is_zero = np.frompyfunc(arb.is_zero, 1, 1)


@dataclass(slots=True, eq=False)
class Rounded:
    shape: Shape
    # FLINT's balls. A radius bounds the reference's own error, and more precision shrinks it.
    exact: Grid
    # The same numbers as doubles.
    near: Grid
    # The samples are along an extra first axis. They are not finite where nothing bounds the error.
    error: Grid
    # False where an element is absent, as is the derivative of a constant. That is a zero which
    # even NaN cannot change: `sqrt(x * x)` has a kink at 0, where `sqrt(relu(-1 - x))` has none.
    present: Grid | None = None
    # Why some elements are NaN.
    reason: str = ""

    def mask(self) -> Grid:
        return np.ones(self.near.shape, bool) if self.present is None else self.present


def constant(values: Grid, shape: Shape, present: Grid | None = None, reason: str = "") -> Rounded:
    """From doubles that have their batch axes."""
    ARITHMETIC.get().spend(values.size)
    error = np.zeros((SAMPLES, *values.shape))
    return Rounded(shape, _to_balls(values), values, error, present, reason)


def error_alone(error: Grid, shape: Shape) -> Rounded:
    """Exact zeros that carry these samples of error."""
    return replace(constant(np.zeros(error.shape[1:]), shape), error=error)


def flushable(x: Rounded) -> Rounded:
    """Allows for subnormal numbers being flushed to zero, as XLA does. It changes `x`."""
    arithmetic = ARITHMETIC.get()
    small = np.abs(x.near) < arithmetic.tiny
    if x.present is not None:
        small &= x.present
    if np.count_nonzero(small):
        small[small] = ~_is_zero(x.exact[small]).astype(bool)
        x.error = x.error + arithmetic.noise(small * arithmetic.tiny)
    return x


def reason_for(near: Grid, *operands: Rounded) -> str:
    for x in operands:
        if x.reason:
            return x.reason if np.isnan(near).any() else ""
    return ""


def add(a: Rounded, b: Rounded, *, of_derivatives: bool = False) -> Rounded:
    """Two values that cancel do so exactly, but two derivatives may not: the other mode of
    differentiation multiplies each by a rounded factor first, and adds them afterwards."""
    arithmetic = ARITHMETIC.get()
    error = a.error + b.error
    arithmetic.spend(error.size // SAMPLES)
    exact = a.exact + b.exact
    near = exact.astype(float)
    size = np.abs(a.near) + np.abs(b.near) if of_derivatives else near
    error += arithmetic.noise(size * arithmetic.unit)
    present = None if a.present is None or b.present is None else a.present | b.present
    return flushable(Rounded(a.shape, exact, near, error, present, reason_for(near, a, b)))


def negate(x: Rounded) -> Rounded:
    return Rounded(x.shape, -x.exact, -x.near, -x.error, x.present, x.reason)


def multiply(a: Rounded, b: Rounded) -> Rounded:
    arithmetic = ARITHMETIC.get()
    pairs = np.broadcast(a.near, b.near)
    arithmetic.spend(pairs.size)
    error = a.error * (b.near + b.error) + a.near * b.error
    if a.present is None and b.present is None:
        exact, present = a.exact * b.exact, None
    else:
        present = a.mask() & b.mask()
        exact = np.multiply(a.exact, b.exact, out=np.full(pairs.shape, ZERO), where=present)
        error = np.where(present, error, 0.0)
    near = exact.astype(float)
    error += arithmetic.noise(near * arithmetic.unit)
    return flushable(Rounded(a.shape, exact, near, error, present, reason_for(near, a, b)))


def question(balls: Grid) -> None:
    """Asks for more precision if a decision rested on any ball that is not known to a few bits."""
    if any(ball.rel_accuracy_bits() < 30 for ball in balls.flat if not ball.is_nan()):
        ARITHMETIC.get().unsure = True
