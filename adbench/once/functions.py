"""The function table: each function's shape rule, reference value, and code in each framework."""

import operator as op
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate

import numpy as np
from flint import arb

from adbench.once import julia_arrays, shapes, structure
from adbench.once.entries import (
    REQUIRED,
    Entry,
    Options,
    comparison,
    elementwise,
    fixed,
    lacking,
    operator,
    reduction,
    scan,
    whole_power,
)
from adbench.once.program import Refusal, Shape
from adbench.once.reference import kinks, linear, smooth, spectral
from adbench.once.reference.numbers import ZERO, Ball, total
from adbench.once.text import LOGIC, POWER, PRODUCT, SIGN, SUM, Text

_LOG_EXP, _SPECIAL = "LogExpFunctions", "SpecialFunctions"
_MOMENT = {"axis": None, "*": None, "ddof": 0, "keepdims": False}
# NumPy's norm takes an order, and not an axis, in second place.
_BY_KEYWORD = {"*": None, "axis": None, "keepdims": False}


def _whole_exponent(given: Sequence[Shape], options: Options) -> Shape:
    if type(options["n"]) is not int or abs(options["n"]) > 2000:
        raise Refusal("its exponent is a whole number, of at most 2000")
    return given[0]


def _tridiagonal(lower: Shape, middle: Shape, upper: Shape, right: Shape) -> Shape:
    if not lower == middle == upper == shapes.matrix(right)[:1]:
        raise Refusal("it takes three vectors of one length, and a matrix with that many rows")
    return right


_matmul = Entry(
    "aa",
    lambda given, _: shapes.product(*given),
    lambda x, _: linear.matmul(*x),
    lambda x, node: Text(f"{x[0].atom} @ {x[1].atom}", node.shape, PRODUCT),
    lambda x, _: julia_arrays.matmul(*x),
    syntax="a @ b",
)

FUNCTIONS: dict[str, Entry] = {
    # Operators, under the names of Python's syntax tree.
    "Add": operator(op.add, "+", SUM),
    "Sub": operator(op.sub, "-", SUM),
    "Mult": operator(op.mul, "*", PRODUCT),
    "Div": operator(op.truediv, "/", PRODUCT),
    "Pow": operator(smooth.power, "**", POWER, julia="^"),
    "WholePow": Entry(
        "a",
        _whole_exponent,
        lambda x, node: np.frompyfunc(partial(smooth.power, y=Ball(node.options["n"])), 1, 1)(x[0]),
        whole_power(lambda _: "**"),
        whole_power(lambda node: ".^" if node.shape else "^"),
        syntax="a ** 2",
    ),
    "USub": operator(op.neg, "-", SIGN, "a"),
    "MatMult": _matmul,
    "Lt": comparison(op.lt, "<"),
    "LtE": comparison(op.le, "<="),
    "Gt": comparison(op.gt, ">"),
    "GtE": comparison(op.ge, ">="),
    "Eq": comparison(op.eq, "=="),
    "NotEq": comparison(op.ne, "!="),
    "BitAnd": operator(kinks.both, "&", LOGIC, "bb", boolean=True),
    "BitOr": operator(kinks.either, "|", LOGIC, "bb", boolean=True),
    "Invert": replace(
        operator(kinks.negate, "~", SIGN, "b", julia="!", boolean=True),
        # On a Python bool, ~ is arithmetic.
        jax=lambda x, _: f"jnp.logical_not({x[0]})",
    ),
    "Index": structure.index,
    "Set": structure.update("set", "updated", lambda _, new: new),
    "AddAt": structure.update("add", "added", op.add),
    # Smooth, element by element.
    "exp": elementwise(smooth.exp, "jnp.exp", "exp"),
    "expm1": elementwise(smooth.expm1, "jnp.expm1", "expm1"),
    "log": elementwise(smooth.log, "jnp.log", "log"),
    "log1p": elementwise(smooth.log1p, "jnp.log1p", "log1p"),
    "log2": elementwise(partial(smooth.logarithm, 2), "jnp.log2", "log2"),
    "log10": elementwise(partial(smooth.logarithm, 10), "jnp.log10", "log10"),
    "sqrt": elementwise(smooth.sqrt, "jnp.sqrt", "sqrt"),
    "square": elementwise(lambda x: x * x, "jnp.square", "abs2"),
    "sin": elementwise(smooth.sin, "jnp.sin", "sin"),
    "cos": elementwise(smooth.cos, "jnp.cos", "cos"),
    "tan": elementwise(smooth.tan, "jnp.tan", "tan"),
    "arcsin": elementwise(smooth.arcsin, "jnp.arcsin", "asin"),
    "arccos": elementwise(smooth.arccos, "jnp.arccos", "acos"),
    "arctan": elementwise(smooth.arctan, "jnp.arctan", "atan"),
    "sinh": elementwise(smooth.sinh, "jnp.sinh", "sinh"),
    "cosh": elementwise(smooth.cosh, "jnp.cosh", "cosh"),
    "tanh": elementwise(smooth.tanh, "jnp.tanh", "tanh"),
    "arcsinh": elementwise(smooth.arcsinh, "jnp.arcsinh", "asinh"),
    "arccosh": elementwise(smooth.arccosh, "jnp.arccosh", "acosh"),
    "arctanh": elementwise(smooth.arctanh, "jnp.arctanh", "atanh"),
    "sinc": elementwise(smooth.sinc, "jnp.sinc", "sinc"),
    "arctan2": elementwise(smooth.arctan2, "jnp.arctan2", "atan", "aa"),
    "hypot": elementwise(lambda *x: smooth.root_of_squares(x), "jnp.hypot", "hypot", "aa"),
    "logaddexp": elementwise(
        lambda *x: smooth.logsumexp(x), "jnp.logaddexp", "logaddexp", "aa", _LOG_EXP
    ),
    "sigmoid": elementwise(smooth.sigmoid, "jax.nn.sigmoid", "logistic", "a", _LOG_EXP),
    "softplus": elementwise(smooth.softplus, "jax.nn.softplus", "log1pexp", "a", _LOG_EXP),
    "i0": elementwise(smooth.i0, "jnp.i0", "besseli(0, {})", "a", _SPECIAL),
    "digamma": elementwise(smooth.digamma, "jax.lax.digamma", "digamma", "a", _SPECIAL),
    "betainc": replace(
        beta := elementwise(
            smooth.betainc, "jax.scipy.special.betainc", "beta_inc", "aaa", _SPECIAL
        ),
        julia=lambda x, node: f"first{'.' * bool(node.shape)}({beta.julia(x, node)})",
    ),
    "ldexp": Entry(
        "a",
        _whole_exponent,
        lambda x, node: x[0] * Ball(arb(2) ** node.options["n"]),
        lambda x, node: f"jnp.ldexp({x[0]}, {node.options['n']})",
        lambda x, node: f"ldexp{'.' * bool(node.shape)}({x[0]}, {node.options['n']})",
        {"n": REQUIRED},
    ),
    # Choices.
    "abs": elementwise(kinks.absolute, "jnp.abs", "abs"),
    "sign": elementwise(kinks.sign, "jnp.sign", "sign"),
    "relu": elementwise(lambda x: kinks.maximum(x, ZERO), "jax.nn.relu", "max({}, zero(T))"),
    "maximum": elementwise(kinks.maximum, "jnp.maximum", "max", "aa"),
    "minimum": elementwise(kinks.minimum, "jnp.minimum", "min", "aa"),
    "clip": elementwise(kinks.clip, "jnp.clip", "clamp", "aaa"),
    "where": elementwise(kinks.where, "jnp.where", "ifelse", "baa"),
    "stop_gradient": fixed(
        np.frompyfunc(kinks.constant, 1, 1), tuple, "jax.lax.stop_gradient({})", "stop_gradient({})"
    ),
    # Along axes.
    "sum": reduction(total, "jnp.sum", "sum"),
    "prod": reduction(partial(reduce, op.mul), "jnp.prod", "prod"),
    "mean": reduction(linear.mean, "jnp.mean", "mean"),
    "var": reduction(linear.variance, "jnp.var", "var", _MOMENT),
    "std": reduction(lambda *x: smooth.sqrt(linear.variance(*x)), "jnp.std", "std", _MOMENT),
    "max": reduction(partial(kinks.extreme, kinks.maximum), "jnp.max", "maximum"),
    "min": reduction(partial(kinks.extreme, kinks.minimum), "jnp.min", "minimum"),
    "norm": reduction(
        smooth.root_of_squares,
        "jnp.linalg.norm",
        lambda x, node: julia_arrays.norm(x[0], node.options["axis"], node.shape),
        _BY_KEYWORD,
    ),
    "logsumexp": reduction(smooth.logsumexp, "jax.nn.logsumexp", "logsumexp", package=_LOG_EXP),
    "weighted_logsumexp": reduction(smooth.logsumexp, "jax.nn.logsumexp", lacking, operands="aa"),
    "cumsum": scan(accumulate, "jnp.cumsum", "cumsum", None),
    "cumprod": scan(lambda run: accumulate(run, op.mul), "jnp.cumprod", "cumprod", None),
    "sort": scan(kinks.sort, "jnp.sort", "sort", -1),
    "softmax": scan(smooth.softmax, "jax.nn.softmax", "softmax", -1, _LOG_EXP),
    "log_softmax": scan(smooth.log_softmax, "jax.nn.log_softmax", "", -1),
    # Making and rearranging.
    "zeros": structure.zeros,
    "ones": structure.ones,
    "eye": structure.eye,
    "diag": structure.diag,
    "reshape": structure.reshape,
    "transpose": structure.transpose,
    "concatenate": structure.concatenate,
    "stack": structure.stack,
    # Linear algebra.
    "dot": replace(_matmul, jax=lambda x, _: f"jnp.dot({x[0]}, {x[1]})", syntax=""),
    "trace": fixed(
        lambda a: total(a.diagonal().tolist()),
        lambda a: shapes.square(a)[:0],
        "jnp.trace({})",
        "tr({})",
    ),
    "det": fixed(
        linear.determinant, lambda a: shapes.square(a)[:0], "jnp.linalg.det({})", "det({})"
    ),
    "inv": fixed(linear.inverse, shapes.square, "jnp.linalg.inv({})", "inv({})"),
    "solve": replace(
        fixed(
            linear.solve,
            lambda a, b: shapes.product(shapes.square(a), b),
            "jnp.linalg.solve({}, {})",
            "",
            2,
        ),
        julia=lambda x, _: f"({x[0].atom} \\ {x[1].atom})",
    ),
    "cholesky": fixed(
        linear.cholesky,
        shapes.square,
        "jnp.linalg.cholesky(mirror_lower({}))",
        "Matrix(cholesky(Symmetric({}, :L)).L)",
    ),
    "qr_r": fixed(
        linear.qr_r, lambda a: (min(shapes.matrix(a)), a[1]), "jnp.linalg.qr({})[1]", "qr({}).R"
    ),
    "eigvalsh": fixed(
        spectral.eigenvalues,
        lambda a: shapes.square(a)[:1],
        "jnp.linalg.eigvalsh(mirror_lower({}))",
        "eigvals(Symmetric({}, :L))",
    ),
    "svdvals": fixed(
        spectral.singular_values,
        lambda a: (min(shapes.matrix(a)),),
        "jnp.linalg.svd({})[1]",
        "svdvals({})",
    ),
    "sqrtm": fixed(
        spectral.square_root, shapes.square, "jax.scipy.linalg.sqrtm({}).real", "real(sqrt({}))"
    ),
    "tridiagonal_solve": replace(
        fixed(
            linear.tridiagonal_solve,
            _tridiagonal,
            "jax.lax.linalg.tridiagonal_solve({}, {}, {}, {})",
            "",
            4,
        ),
        julia=lambda x, _: (
            f"(Tridiagonal({x[0].atom}[2:end], {x[1]}, {x[2].atom}[1:end-1]) \\ {x[3].atom})"
        ),
    ),
}
