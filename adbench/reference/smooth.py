"""Smooth functions, each in a form whose derivatives do not cancel."""

from collections.abc import Sequence

from flint import acb, arb

from adbench.reference.numbers import (
    ONE,
    Ball,
    Dual,
    Real,
    Smooth,
    Undefined,
    first_undefined,
    total,
)

_PI = arb.pi()


def _logistic(x: arb) -> arb:
    return 1 / (1 + (-x).exp())


def _logistic_slope(x: arb) -> arb:
    return (x / 2).sech() ** 2 / 4


def _sinc_series(x: arb, b: float) -> arb:
    """sinc is 0F1(; 3/2; -(pi x)^2 / 4), which has no 0/0 at the origin."""
    return (-((_PI * x) ** 2) / 4).hypgeom_0f1(arb(b))


def _polygamma(x: arb, order: int) -> arb:
    return acb(x).polygamma(acb(order)).real


exp = Smooth("exp", (arb.exp, arb.exp, arb.exp))
expm1 = Smooth("expm1", (arb.expm1, arb.exp, arb.exp))
log = Smooth("log", (arb.log, lambda x: 1 / x, lambda x: -1 / x**2))
log1p = Smooth("log1p", (arb.log1p, lambda x: 1 / (1 + x), lambda x: -1 / (1 + x) ** 2))
sqrt = Smooth("sqrt", (arb.sqrt, lambda x: x.rsqrt() / 2, lambda x: -x.rsqrt() / (4 * x)))
sin = Smooth("sin", (arb.sin, arb.cos, lambda x: -x.sin()))
cos = Smooth("cos", (arb.cos, lambda x: -x.sin(), lambda x: -x.cos()))
tan = Smooth(
    "tan",
    (arb.tan, lambda x: x.sec() ** 2, lambda x: 2 * x.tan() * x.sec() ** 2),
    lambda x: x.cos() != 0,
)
sinh = Smooth("sinh", (arb.sinh, arb.cosh, arb.sinh))
cosh = Smooth("cosh", (arb.cosh, arb.sinh, arb.cosh))
tanh = Smooth("tanh", (arb.tanh, lambda x: x.sech() ** 2, lambda x: -2 * x.tanh() * x.sech() ** 2))
arcsin = Smooth(
    "arcsin", (arb.asin, lambda x: (1 - x * x).rsqrt(), lambda x: x * (1 - x * x).rsqrt() ** 3)
)
arccos = Smooth(
    "arccos", (arb.acos, lambda x: -(1 - x * x).rsqrt(), lambda x: -x * (1 - x * x).rsqrt() ** 3)
)
arctan = Smooth(
    "arctan", (arb.atan, lambda x: 1 / (1 + x * x), lambda x: -2 * x / (1 + x * x) ** 2)
)
arcsinh = Smooth(
    "arcsinh", (arb.asinh, lambda x: (x * x + 1).rsqrt(), lambda x: -x * (x * x + 1).rsqrt() ** 3)
)
arccosh = Smooth(
    "arccosh", (arb.acosh, lambda x: (x * x - 1).rsqrt(), lambda x: -x * (x * x - 1).rsqrt() ** 3)
)
arctanh = Smooth(
    "arctanh", (arb.atanh, lambda x: 1 / (1 - x * x), lambda x: 2 * x / (1 - x * x) ** 2)
)
sigmoid = Smooth(
    "sigmoid", (_logistic, _logistic_slope, lambda x: -_logistic_slope(x) * (x / 2).tanh())
)
softplus = Smooth("softplus", (lambda x: x.exp().log1p(), _logistic, _logistic_slope))
sinc = Smooth(
    "sinc",
    (
        lambda x: _sinc_series(x, 1.5),
        lambda x: -(_PI**2) * x / 3 * _sinc_series(x, 2.5),
        lambda x: _PI**2 / 3 * (_PI**2 * x * x / 5 * _sinc_series(x, 3.5) - _sinc_series(x, 2.5)),
    ),
)
i0 = Smooth(
    "i0",
    (
        lambda x: x.bessel_i(0),
        lambda x: x.bessel_i(1),
        lambda x: (x.bessel_i(0) + x.bessel_i(2)) / 2,
    ),
)
digamma = Smooth(
    "digamma",
    (arb.digamma, lambda x: _polygamma(x, 1), lambda x: _polygamma(x, 2)),
    lambda x: x > 0 or not x.contains_integer(),
)
_lgamma = Smooth("lgamma", (arb.lgamma, *digamma.derivatives[:2]))


def logarithm(base: int, x: Real) -> Real:
    return log(x) * Ball(1 / arb(base).log())


def power(x: Real, y: Real) -> Real:
    if type(y) is Dual or not y.ball.is_exact():
        return exp(y * log(x))
    if y.ball.is_integer() and abs(y.ball) < 2**31:
        return _whole_power(x, int(float(y.ball)))
    c = y.ball
    formulas = (lambda t: t**c, lambda t: c * t ** (c - 1), lambda t: c * (c - 1) * t ** (c - 2))
    return Smooth("a power", formulas)(x)


def _whole_power(x: Real, n: int) -> Real:
    if n <= 0:
        return _whole_power(ONE / x, -n) if n else ONE
    half = _whole_power(x, n // 2)
    return half * half * x if n % 2 else half * half


def root_of_squares(terms: Sequence[Real]) -> Real:
    # Scaled by a power of two, so that the squares do not underflow where the root would not.
    largest = max((abs(term.ball.mid()) for term in terms), default=arb(0))
    scale = arb(2) ** (largest.log() / arb(2).log()).mid().floor() if largest > 0 else arb(1)
    scaled = [term * Ball(1 / scale) for term in terms]
    return sqrt(total([term * term for term in scaled])) * Ball(scale)


def arctan2(y: Real, x: Real) -> Real:
    if undefined := first_undefined((y, x)):
        return undefined
    half_turn = Ball(_PI if y.ball.mid() >= 0 else -_PI)
    if abs(y.ball.mid()) > abs(x.ball.mid()):
        return half_turn * Ball(0.5) - arctan(x / y)
    if x.ball > 0:
        return arctan(y / x)
    return half_turn + arctan(y / x) if y.ball != 0 else Undefined("arctan2 is on its branch cut")


def betainc(a: Real, b: Real, x: Real) -> Real:
    """By its hypergeometric series, on whichever side of the mean that converges quickly."""
    if not (a.ball > 0 and b.ball > 0 and 0 < x.ball < 1):
        return Undefined("betainc is at the edge of its domain, or outside it")
    if x.ball > (a.ball + 1) / (a.ball + b.ball + 2):
        return ONE - _beta_series(b, a, ONE - x)
    return _beta_series(a, b, x)


def _beta_series(a: Real, b: Real, x: Real) -> Real:
    terms: list[Real] = [ONE]
    while terms[-1].ball.mid() > 2.0**-100:
        n = Ball(len(terms))
        terms.append(terms[-1] * x * (a + b + n - ONE) / (a + n))
    scale = a * log(x) + b * log1p(-x) + _lgamma(a + b) - _lgamma(a + ONE) - _lgamma(b)
    return exp(scale) * total(terms)


def log_softmax(terms: Sequence[Real]) -> list[Real]:
    """About the largest term, whose own share is then log1p of the others', with no 1 - p."""
    top = max(range(len(terms)), key=lambda n: terms[n].ball.mid())
    gaps = [Ball(0) if n == top else term - terms[top] for n, term in enumerate(terms)]
    rest = log1p(total([exp(gap) for n, gap in enumerate(gaps) if n != top]))
    return [gap - rest for gap in gaps]


def softmax(terms: Sequence[Real]) -> list[Real]:
    _, weights = _shifted_exponentials(terms)
    scale = ONE / total(weights)
    return [weight * scale for weight in weights]


def logsumexp(terms: Sequence[Real], factors: Sequence[Real] | None = None) -> Real:
    shift, weights = _shifted_exponentials(terms)
    if factors is not None:
        weights = [weight * factor for weight, factor in zip(weights, factors, strict=True)]
    return log(total(weights)) + shift


def _shifted_exponentials(terms: Sequence[Real]) -> tuple[Real, list[Real]]:
    shift = first_undefined(terms) or Ball(max(term.ball.mid() for term in terms))
    return shift, [exp(term - shift) for term in terms]
