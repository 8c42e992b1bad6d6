"""Special functions, as SciPy defines them."""

import math
from collections.abc import Callable
from typing import Any

from flint import acb, arb, arb_poly

from adbench.reference.rounded import NAN
from adbench.reference.smooth import Orders, Smooth, by_differences, from_derivatives, nth, of_one


def _hypergeometric(b: float, x: Any) -> Any:
    """0F1(; b; x), in which sinc and the Bessel functions have no 0/0 at the origin."""
    return from_derivatives(lambda t, n: t.hypgeom_0f1(arb(b + n)) / arb(b).rising(n), x)


def _sinc_slope(x: Any) -> Any:
    angle = x * arb.pi()
    return -angle * arb.pi() / 3 * _hypergeometric(2.5, -angle * angle / 4)


def _i0(x: Any) -> Any:
    return _hypergeometric(1, x * x / 4)


def _i1(x: Any) -> Any:
    return x / 2 * _hypergeometric(2, x * x / 4)


def _of_series(name: str, formula: Callable[[Any], Any]) -> Smooth:
    return Smooth(name, lambda n, x: nth(formula, x, n[0]) if n[0] else formula(x), cost=50)


def _scaled(name: str, bessel: Callable[[Any], Any], smooth_orders: int) -> Smooth:
    """Times exp(-|x|), which leaves it only so many derivatives at 0."""

    def formula(orders: Orders, x: arb) -> Any:
        if x.contains(0) and orders[0] > smooth_orders:
            return NAN
        return nth(lambda t: (t if x < 0 else -t).exp() * bessel(t), x, orders[0])

    return Smooth(name, formula, cost=50)


def _polygamma(n: int, x: arb) -> Any:
    return acb(x).polygamma(acb(n)).real if n >= 0 else acb(x).lgamma().real


def polygamma(n: int, name: str = "polygamma") -> Smooth:
    return Smooth(name, lambda orders, x: _polygamma(n + orders[0], x), cost=50)


def expn(n: int, name: str = "expn") -> Smooth:
    def formula(orders: Orders, x: arb) -> Any:
        return (-1) ** orders[0] * x.expint(n - orders[0]) if x > 0 else NAN

    return Smooth(name, formula, cost=50)


def _gaussian(x: Any) -> Any:
    return (-x * x).exp() * 2 / arb.pi().sqrt()


def _ndtr(x: Any) -> Any:
    return (-x / arb(2).sqrt()).erfc() / 2


def _density(x: Any) -> Any:
    return (-x * x / 2).exp() / (2 * arb.pi()).sqrt()


def _inverse_erf(y: arb, order: int) -> Any:
    """A derivative of erfinv, where its value is `y`."""
    factor = arb_poly([1])
    for n in range(1, order):
        factor = factor.derivative() + arb_poly([0, 2 * n]) * factor
    return factor(y) / _gaussian(y) ** order if order else y


def _ndtri(orders: Orders, p: arb) -> Any:
    if not 0 < p < 1:
        return NAN
    return _inverse_erf(-(2 * p).erfcinv(), orders[0]) * arb(2).sqrt() * 2 ** orders[0]


def _spence(orders: Orders, x: arb) -> Any:
    if not x > 0:
        return NAN
    if not (n := orders[0]):
        return (1 - x).polylog(2)
    series = (1 - x).hypgeom_2f1(n, n, n + 1, ab=True, ac=True, bc=True, abc=True)
    return (-1) ** n * math.factorial(n - 1) * series / n


# These two are series of positive terms. FLINT's own formulas cancel at some points, where it then
# integrates numerically, for a second or more.
def _betainc(a: arb, b: arb, x: arb) -> Any:
    if not (a > 0 and b > 0 and 0 < x < 1):
        return NAN
    if x > 0.5:
        return 1 - _betainc(b, a, 1 - x)
    factor = x**a * (1 - x) ** b * (a + b).gamma() * (a + 1).rgamma() * b.rgamma()
    return factor * x.hypgeom_2f1(a + b, 1, a + 1)


def _gammainc(a: arb, x: arb) -> Any:
    if not (a > 0 and x > 0):
        return NAN
    return x**a * (-x).exp() * x.hypgeom_1f1(1, a + 1, regularized=True)


def _gammaincc(a: arb, x: arb) -> Any:
    return x.gamma_upper(a, regularized=1) if a > 0 and x > 0 else NAN


def _hyp2f1(a: arb, b: arb, c: arb, x: arb) -> Any:
    return x.hypgeom_2f1(a, b, c) if abs(x) < 1 else NAN


SPECIAL = [
    of_one("sinc", arb.sinc_pi, _sinc_slope, cancels=True),
    of_one("i0", lambda x: x.bessel_i(0), _i1),
    _of_series("i1", _i1),
    _scaled("i0e", _i0, 0),
    _scaled("i1e", _i1, 1),
    of_one("erf", arb.erf, _gaussian),
    of_one("erfc", arb.erfc, lambda x: -_gaussian(x)),
    _of_series("erfcx", lambda x: (x * x).exp() * x.erfc()),
    _of_series("dawsn", lambda x: (-x * x).exp() * x.erfi() * arb.pi().sqrt() / 2),
    Smooth("erfinv", lambda n, x: _inverse_erf(x.erfinv(), n[0]) if abs(x) < 1 else NAN, cost=50),
    of_one("ndtr", _ndtr, _density),
    of_one(
        "log_ndtr",
        lambda x: (-_ndtr(-x)).log1p() if x > 0 else _ndtr(x).log(),
        lambda x: _density(x) / _ndtr(x),
    ),
    Smooth("ndtri", _ndtri, cost=50),
    of_one("logit", lambda x: (x / (1 - x)).log(), lambda x: 1 / (x * (1 - x))),
    _of_series("gamma", lambda x: x.gamma()),
    polygamma(-1, "gammaln"),
    polygamma(0, "digamma"),
    of_one("expi", arb.ei, lambda x: x.exp() / x),
    expn(1, "exp1"),
    Smooth("spence", _spence, cost=200),
    by_differences("zeta", lambda s, q: s.zeta(q) if s > 1 and q > 0 else NAN),
    by_differences("betainc", _betainc),
    by_differences("gammainc", _gammainc),
    by_differences("gammaincc", _gammaincc),
    by_differences("hyp1f1", lambda a, b, x: x.hypgeom_1f1(a, b)),
    by_differences("hyp2f1", _hyp2f1),
]
