"""The smooth functions of the language, each with its derivative in a form that does not cancel."""

import math
from typing import Any

from flint import acb, arb

from adbench.reference.rounded import NAN
from adbench.reference.smooth import Orders, Smooth, from_derivatives, nth, of_one
from adbench.reference.special import SPECIAL


def _bell(x: Any) -> Any:
    """The slope of the sigmoid."""
    small = (-x if (x if isinstance(x, arb) else x[0]).mid() > 0 else x).exp()
    return small / ((1 + small) * (1 + small))


def _sigmoid(x: Any) -> Any:
    return from_derivatives(
        lambda t, n: (
            nth(_bell, t, n - 1)
            if n
            else (1 + (t / 2).tanh()) / 2
            if t > 0
            else t.exp() / (1 + t.exp())
        ),
        x,
    )


def _reciprocal(orders: Orders, x: arb) -> Any:
    (n,) = orders
    return (-1) ** n * math.factorial(n) / x ** (n + 1) if n else 1 / x


def _power(orders: Orders, x: arb, y: arb) -> Any:
    by_base, by_exponent = orders

    def falling(t: Any) -> Any:
        return math.prod((t - n for n in range(by_base)), start=arb(1))

    if by_exponent:
        return nth(lambda t: falling(t) * ((t - by_base) * x.log()).exp(), y, by_exponent)
    factor = falling(y)
    return factor if factor.is_zero() else factor * x ** (y - by_base)


def _arctan2(orders: Orders, y: arb, x: arb) -> Any:
    """It is the imaginary part of log(x + iy)."""
    if not (x > 0 or y != 0):
        return NAN
    if not (n := sum(orders)):
        return arb.atan2(y, x)
    return (acb(0, 1) ** orders[0] * (-1) ** (n - 1) * math.factorial(n - 1) / acb(x, y) ** n).imag


def _cbrt(x: arb) -> Any:
    return -(-x).root(3) if x < 0 else x.root(3)


def _exp2(orders: Orders, x: arb) -> Any:
    return arb(2) ** x * arb(2).log() ** orders[0]


def _log1mexp(x: arb) -> Any:
    return (-(-x).exp()).log1p() if x > 1 else (-(-x).expm1()).log()


reciprocal = Smooth("division", _reciprocal, roundings=1)
power = Smooth("a power", _power)
exp = Smooth("exp", lambda _, x: x.exp())
log = of_one("log", arb.log, lambda x: 1 / x)
log1p = of_one("log1p", arb.log1p, lambda x: 1 / (1 + x))
sqrt = of_one("sqrt", arb.sqrt, lambda x: x.rsqrt() / 2)

FUNCTIONS = {
    function.name: function
    for function in [
        exp,
        log,
        log1p,
        sqrt,
        of_one("expm1", arb.expm1, lambda x: x.exp(), cancels=True),
        of_one("log2", lambda x: x.log_base(2), lambda x: 1 / (x * arb(2).log())),
        of_one("log10", lambda x: x.log_base(10), lambda x: 1 / (x * arb(10).log())),
        of_one("sin", arb.sin, lambda x: x.cos()),
        of_one("cos", arb.cos, lambda x: -x.sin()),
        of_one("tan", arb.tan, lambda x: 1 / (x.cos() * x.cos())),
        of_one("arcsin", arb.asin, lambda x: (1 - x * x).rsqrt()),
        of_one("arccos", arb.acos, lambda x: -(1 - x * x).rsqrt()),
        of_one("arctan", arb.atan, lambda x: 1 / (1 + x * x)),
        Smooth("sinh", lambda n, x: x.cosh() if n[0] % 2 else x.sinh()),
        Smooth("cosh", lambda n, x: x.sinh() if n[0] % 2 else x.cosh()),
        of_one("tanh", arb.tanh, lambda x: 4 * _bell(2 * x), cancels=True),
        of_one("arcsinh", arb.asinh, lambda x: (x * x + 1).rsqrt()),
        of_one("arccosh", arb.acosh, lambda x: (x * x - 1).rsqrt()),
        of_one("arctanh", arb.atanh, lambda x: 1 / (1 - x * x)),
        of_one("sigmoid", _sigmoid, _bell, cancels=True),
        of_one("softplus", lambda x: x.exp().log1p(), _sigmoid, cancels=True),
        of_one("log1mexp", _log1mexp, lambda x: 1 / (x.exp() - 1)),
        of_one("cbrt", _cbrt, lambda x: ((x * x).log() / -3).exp() / 3),
        Smooth("exp2", _exp2),
        Smooth("arctan2", _arctan2),
        *SPECIAL,
    ]
}
