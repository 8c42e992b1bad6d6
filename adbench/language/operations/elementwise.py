"""Functions that act element by element."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from adbench.language.domains import (
    ABOVE_MINUS_ONE,
    ABOVE_ONE,
    MODERATE_POSITIVE,
    POSITIVE,
    PROBABILITY,
    REAL,
    WITHIN_ONE,
    Domain,
)
from adbench.language.operations.entry import (
    REQUIRED,
    Operation,
    Options,
    among,
    at_each_rank,
    broadcasting,
    real,
    uses,
    whole,
)
from adbench.language.program import Refusal, Shape


def _of(*domains: Domain) -> Operation:
    """One that the reference knows by name."""
    operands = ", ".join(["a{0}", "b{1}", "c{1}", "d{1}"][: len(domains)])
    examples = at_each_rank(f"f({operands})")
    return Operation("a" * len(domains), broadcasting, domains=domains, examples=examples)


def _as(formula: str, *domains: Domain, **defaults: float) -> Operation:
    """One that is a formula, in which {} holds the name of an option."""

    def definition(_: Sequence[Shape], options: Options) -> str:
        return formula.format(**{key: f"({real(options, key)})" for key in options})

    entry = _of(*domains or [REAL])
    other = tuple(f"f(a, {key}=0.3)" for key in defaults)
    return replace(
        entry, shape=None, definition=definition, options=defaults, examples=entry.examples + other
    )


def _of_order(domain: Domain) -> Operation:
    def shape(given: Sequence[Shape], options: Options) -> Shape:
        whole(options, "n", 0, 20)
        return given[0]

    examples = uses("1, a; 0, a; 2, a; 3, a23")
    return Operation("a", shape, {"n": REQUIRED}, leading=1, domains=(domain,), examples=examples)


def _ldexp(given: Sequence[Shape], options: Options) -> Shape:
    if type(options["n"]) is not int or abs(options["n"]) > 2000:
        raise Refusal("its exponent is a whole number, of at most 2000")
    return given[0]


def _gelu(_: Sequence[Shape], options: Options) -> str:
    if among(options, "approximate", True, False):
        return f"0.5 * a * (1 + tanh({math.sqrt(2 / math.pi)} * (a + 0.044715 * a ** 3)))"
    return "0.5 * a * (1 + erf(a / sqrt(2)))"


def _multigammaln(_: Sequence[Shape], options: Options) -> str:
    d = whole(options, "d", 1, 20)
    # The logarithm has no value where SciPy's function has none.
    terms = [f"gammaln(a - {j / 2})" for j in range(d)] + [f"0 * log(a - {(d - 1) / 2})"]
    return f"{d * (d - 1) / 4} * log(pi) + {' + '.join(terms)}"


def _all(names: str, *domains: Domain) -> dict[str, Any]:
    return dict.fromkeys(names.split(), _of(*domains))


_ANGLE = Domain(special=(math.pi / 2, math.pi, -math.pi))
_BELOW_ZERO = "expm1(where(a > 0, 0, a)"

TABLE: dict[str, Operation] = {
    **_all("exp exp2 expm1 square cbrt arctan sinh cosh tanh arcsinh sinc", REAL),
    **_all("log log2 log10 sqrt", POSITIVE),
    **_all("sin cos tan", _ANGLE),
    **_all("arcsin arccos arctanh", WITHIN_ONE),
    "log1p": _of(ABOVE_MINUS_ONE),
    "arccosh": _of(ABOVE_ONE),
    "rsqrt": _as("1 / sqrt(a)", POSITIVE),
    "reciprocal": _as("1 / a"),
    "deg2rad": _as("a * (pi / 180)"),
    "rad2deg": _as("a * (180 / pi)"),
    **_all("arctan2 hypot logaddexp", REAL, REAL),
    "logaddexp2": _as("logaddexp(a * log(2), b * log(2)) / log(2)", REAL, REAL),
    "ldexp": Operation("a", _ldexp, {"n": REQUIRED}, examples=uses("a, 3; a23, -2")),
    # Those with kinks or jumps.
    **_all("abs sign floor ceil round trunc stop_gradient", REAL),
    **_all("maximum minimum", REAL, REAL),
    "fmax": _as("maximum(a, b)", REAL, REAL),
    "fmin": _as("minimum(a, b)", REAL, REAL),
    "remainder": _as("a - floor(a / b) * b", REAL, REAL),
    "fmod": _as("a - trunc(a / b) * b", REAL, REAL),
    # The division leaves it with no value at a zero, whose sign would decide.
    "copysign": _as("abs(a) / sign(b)", REAL, REAL),
    "heaviside": _as("where(a == 0, b, where(a > 0, 1, 0))", REAL, REAL),
    "clip": _of(REAL, Domain(high=0.5), Domain(0.5)),
    "where": Operation("baa", broadcasting, examples=at_each_rank("f(a{0} > 0.1, b{1}, c{1})")),
    # Activations, as in jax.nn.
    **_all("relu sigmoid softplus", REAL),
    "log_sigmoid": _as("-softplus(-a)"),
    "log1mexp": _of(Domain(0, special=(math.log(2),))),
    "silu": _as("a * sigmoid(a)"),
    "mish": _as("a * tanh(softplus(a))"),
    "gelu": Operation(
        "a",
        options={"approximate": True},
        definition=_gelu,
        examples=(*at_each_rank("f(a{0})"), "f(a, approximate=False)"),
    ),
    "elu": _as(f"where(a > 0, a, {{alpha}} * {_BELOW_ZERO}))", alpha=1.0),
    "celu": _as(f"where(a > 0, a, {{alpha}} * {_BELOW_ZERO} / {{alpha}}))", alpha=1.0),
    "selu": _as(f"1.0507009873554805 * where(a > 0, a, 1.6732632423543772 * {_BELOW_ZERO}))"),
    "leaky_relu": _as("where(a >= 0, a, {negative_slope} * a)", negative_slope=0.01),
    "relu6": _as("clip(a, 0, 6)"),
    "hard_tanh": _as("clip(a, -1, 1)"),
    "hard_sigmoid": _as("relu6(a + 3) / 6"),
    "hard_silu": _as("a * hard_sigmoid(a)"),
    "soft_sign": _as("a / (1 + abs(a))"),
    "squareplus": _as("(a + sqrt(a * a + {b})) / 2", b=4.0),
    "sparse_plus": _as("where(a >= 1, a, (clip(a, -1, 1) + 1) ** 2 / 4)"),
    # Special functions, as in SciPy.
    **_all("erf erfc erfcx dawsn ndtr log_ndtr i0 i0e i1 i1e expi", REAL),
    **_all("gamma gammaln digamma", Domain(special=(-0.5, -1.5, 171.0))),
    **_all("exp1 spence", POSITIVE),
    **_all("logit ndtri", PROBABILITY),
    "erfinv": _of(WITHIN_ONE),
    "polygamma": _of_order(POSITIVE),
    "expn": _of_order(POSITIVE),
    "multigammaln": Operation(
        "a",
        options={"d": REQUIRED},
        definition=_multigammaln,
        domains=(ABOVE_ONE,),
        examples=uses("a, 2; a3, 3"),
    ),
    "entr": _as("-a * log(a)", POSITIVE),
    "xlogy": _as("a * log(b)", REAL, POSITIVE),
    "xlog1py": _as("a * log1p(b)", REAL, ABOVE_MINUS_ONE),
    "rel_entr": _as("a * (log(a) - log(b))", POSITIVE, POSITIVE),
    "kl_div": _as("rel_entr(a, b) - a + b", POSITIVE, POSITIVE),
    "beta": _as("gamma(a) / gamma(a + b) * gamma(b)", POSITIVE, POSITIVE),
    "betaln": _as("gammaln(a) + gammaln(b) - gammaln(a + b)", POSITIVE, POSITIVE),
    "poch": _as("gamma(a + b) / gamma(a)", POSITIVE, REAL),
    "zeta": _of(Domain(1, 100), POSITIVE),
    **_all("gammainc gammaincc", MODERATE_POSITIVE, MODERATE_POSITIVE),
    "betainc": _of(MODERATE_POSITIVE, MODERATE_POSITIVE, PROBABILITY),
    # JAX documents that it takes only positive arguments, and no large results.
    "hyp1f1": _of(Domain(0, 50), Domain(0.05, 100), Domain(0, 50)),
    "hyp2f1": _of(Domain(0, 10), Domain(0, 10), Domain(0.05, 10), PROBABILITY),
}
