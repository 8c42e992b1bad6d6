"""Operations that are formulas in simpler ones. Those that combine elements use the last axis."""

from collections.abc import Callable

import numpy as np

from adbench.reference import rounded
from adbench.reference.arithmetic import ARITHMETIC, Grid
from adbench.reference.arrays import Array, aligned, constant, detached, total
from adbench.reference.functions import exp, log, log1p, reciprocal, sqrt
from adbench.reference.kinks import leader, ranking
from adbench.reference.selection import assembled, choose, only
from adbench.reference.smooth import cancellation


def divide(a: Array, b: Array) -> Array:
    return a * reciprocal(b)


def whole_power(x: Array, n: int) -> Array:
    if n <= 0:
        return whole_power(reciprocal(x), -n) if n else constant(np.ones(x.shape))
    if n == 1:
        return x
    half = whole_power(x, n // 2)
    return half * half * x if n % 2 else half * half


def ldexp(x: Array, n: int) -> Array:
    """In two steps, since the factor may be beyond the range of a double."""
    return x * 2.0 ** (n // 2) * 2.0 ** (n - n // 2)


def paired(a: Array, b: Array) -> Array:
    return assembled(aligned(a, b), lambda places: np.stack(places, -1))


def _kept(x: Array) -> Array:
    """A reduction's result, ready to broadcast against what it came from."""
    return x.reshape((*x.shape, 1))


def _slip(like: Array, error: Grid) -> Array:
    """Zeros that carry an error, for rounding that a framework's rule has and a formula lacks."""
    return Array(rounded.error_alone(error, like.shape))


def mean(x: Array) -> Array:
    return divide(total(x), constant(x.shape[-1]))


def variance(x: Array, ddof: int) -> Array:
    centre = mean(x)
    deviations = x - _kept(centre)
    # Through the mean, this formula's derivative cancels the mean's rounding. A rule that leaves
    # that path out, as PyTorch's does, keeps it. Two means differ by just such rounding.
    slip = _slip(centre, mean(x).base.error - centre.base.error)
    squares = total(deviations * deviations) + slip * total(x - detached(x)) * 2.0
    return divide(squares, constant(x.shape[-1] - ddof))


def norm(x: Array) -> Array:
    # Scaled by a power of two, so that the squares stay in range wherever the root does.
    lanes = np.abs(x.base.near).reshape(*x.base.near.shape[:-1], -1, x.shape[-1])
    exponents = np.frexp(lanes.max(-1))[1].clip(-1000, 1000)
    if np.abs(exponents).max() < 4:
        return sqrt(total(x * x))
    down, up = (Array(rounded.constant(2.0**n, x.shape[:-1])) for n in (-exponents, exponents))
    scaled = x * _kept(down)
    return sqrt(total(scaled * scaled)) * up


def running(combine: Callable[[Array, Array], Array], x: Array) -> Array:
    """Each element combined with all before it, in steps that double."""
    positions, shift = np.arange(x.shape[-1]), 1
    while shift < len(positions):
        earlier = x[..., np.maximum(positions - shift, 0)]
        reached = np.broadcast_to(positions >= shift, x.shape).ravel()
        x, shift = choose(reached, combine(x, earlier), x), 2 * shift
    return x


def product(x: Array) -> Array:
    if (half := x.shape[-1] // 2) == 0:
        return x.reshape(x.shape[:-1])
    pairs = product(x[..., :half] * x[..., half : 2 * half])
    return pairs * x[..., -1] if x.shape[-1] % 2 else pairs


def logsumexp(x: Array, factors: Array | None = None) -> Array:
    shift = detached(leader(x))
    weights = exp(x - shift)
    result = log(total(weights * factors if factors else weights)) + shift.reshape(x.shape[:-1])
    # The usual rule is exp(x - result), so the result's rounding scales the derivative. As with
    # any rule, that may cost half of its digits and no more.
    arithmetic = ARITHMETIC.get()
    share = np.fmin(np.abs(result.base.near) * arithmetic.unit, arithmetic.half_digits)
    return result + _slip(result, arithmetic.noise(share)) * (result - detached(result))


def softmax(x: Array) -> Array:
    weights = exp(x - detached(leader(x)))
    return divide(weights, _kept(total(weights)))


def log_softmax(x: Array) -> Array:
    """About the largest element, whose own share is then log1p of the others', with no 1 - p."""
    others = np.ones(x.base.near.shape, bool)
    np.put_along_axis(others, ranking(x.base.near, x.shape[-1])[..., -1], False, -1)
    top = leader(x)
    gaps = only(x - top, others)
    rest = _kept(total(only(exp(gaps), others)))
    # Frameworks do work out 1 - p, which puts an error in the derivative by the largest element.
    slip = _slip(rest, ARITHMETIC.get().noise(cancellation(rest.base.near)))
    return gaps - (log1p(rest) + slip * (top - detached(top) + 1))
