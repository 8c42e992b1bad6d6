"""How the reference evaluates each operation of the language."""

import operator as op
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import accumulate
from typing import Any

import numpy as np
from flint import arb

from adbench.language import shapes
from adbench.language.program import Node
from adbench.reference import kinks, linear, smooth, spectral
from adbench.reference.linear import Array
from adbench.reference.numbers import ONE, ZERO, Ball, total

Evaluator = Callable[[Sequence[Array], Node], Any]


def _each(function: Callable[..., Any]) -> Evaluator:
    return lambda arrays, _: np.frompyfunc(function, len(arrays), 1)(*arrays)


def _whole(function: Callable[..., Any]) -> Evaluator:
    return lambda arrays, _: function(*arrays)


def _lanes(array: Array, axes: Sequence[int]) -> list[list[Any]]:
    """The groups of elements that a reduction over `axes` combines, in the result's order."""
    moved = np.moveaxis(array, axes, range(array.ndim - len(axes), array.ndim))
    found: list[list[Any]] = moved.reshape(
        -1, int(np.prod([array.shape[a] for a in axes]))
    ).tolist()
    return found


def _reduction(function: Callable[..., Any]) -> Evaluator:
    """`function` gets one group of each operand, and then the `ddof` if there is one."""

    def evaluate(arrays: Sequence[Array], node: Node) -> Array:
        ddof = [node.options["ddof"]] if "ddof" in node.options else []
        runs = zip(*(_lanes(array, node.options["axis"]) for array in arrays), strict=True)
        return np.array([function(*run, *ddof) for run in runs], object).reshape(node.shape)

    return evaluate


def _along_axis(function: Callable[..., Any]) -> Evaluator:
    def evaluate(arrays: Sequence[Array], node: Node) -> Array:
        moved = np.moveaxis(arrays[0].reshape(node.shape), node.options["axis"], -1)
        runs = [list(function(run)) for run in _lanes(moved, [node.rank - 1])]
        return np.moveaxis(np.array(runs, object).reshape(moved.shape), -1, node.options["axis"])

    return evaluate


def _update(combine: Callable[[Any, Any], Any]) -> Evaluator:
    def evaluate(arrays: Sequence[Array], node: Node) -> Array:
        result, where = arrays[0].copy(), shapes.slices(node.options["index"])
        result[where] = np.frompyfunc(combine, 2, 1)(result[where], arrays[1])
        return result

    return evaluate


_SMOOTH = """exp expm1 log log1p sqrt sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh
arccosh arctanh sinc arctan2 sigmoid softplus i0 digamma betainc"""
_COMPARISONS = {"Lt": op.lt, "LtE": op.le, "Gt": op.gt, "GtE": op.ge, "Eq": op.eq, "NotEq": op.ne}

EVALUATORS: dict[str, Evaluator] = {
    "Add": _each(op.add),
    "Sub": _each(op.sub),
    "Mult": _each(op.mul),
    "Div": _each(op.truediv),
    "Pow": _each(smooth.power),
    "WholePow": lambda x, node: _each(partial(smooth.power, y=Ball(node.options["n"])))(x, node),
    "USub": _each(op.neg),
    **{name: _each(partial(kinks.compare, holds)) for name, holds in _COMPARISONS.items()},
    "BitAnd": _each(kinks.both),
    "BitOr": _each(kinks.either),
    "Invert": _each(kinks.negate),
    "Index": lambda x, node: x[0][shapes.slices(node.options["index"])],
    "Set": _update(lambda _, new: new),
    "AddAt": _update(op.add),
    **{name: _each(getattr(smooth, name)) for name in _SMOOTH.split()},
    "log2": _each(partial(smooth.logarithm, 2)),
    "log10": _each(partial(smooth.logarithm, 10)),
    "square": _each(lambda x: x * x),
    "hypot": _each(lambda *x: smooth.root_of_squares(x)),
    "logaddexp": _each(lambda *x: smooth.logsumexp(x)),
    "ldexp": lambda x, node: x[0] * Ball(arb(2) ** node.options["n"]),
    "abs": _each(kinks.absolute),
    "sign": _each(kinks.sign),
    "relu": _each(lambda x: kinks.maximum(x, ZERO)),
    "maximum": _each(kinks.maximum),
    "minimum": _each(kinks.minimum),
    "clip": _each(kinks.clip),
    "where": _each(kinks.where),
    "stop_gradient": _each(kinks.constant),
    "sum": _reduction(total),
    "prod": _reduction(partial(reduce, op.mul)),
    "mean": _reduction(linear.mean),
    "var": _reduction(linear.variance),
    "std": _reduction(lambda *x: smooth.sqrt(linear.variance(*x))),
    "max": _reduction(partial(kinks.extreme, kinks.maximum)),
    "min": _reduction(partial(kinks.extreme, kinks.minimum)),
    "norm": _reduction(smooth.root_of_squares),
    "logsumexp": _reduction(smooth.logsumexp),
    "weighted_logsumexp": _reduction(smooth.logsumexp),
    "cumsum": _along_axis(accumulate),
    "cumprod": _along_axis(lambda run: accumulate(run, op.mul)),
    "sort": _along_axis(kinks.sort),
    "softmax": _along_axis(smooth.softmax),
    "log_softmax": _along_axis(smooth.log_softmax),
    "zeros": lambda _, node: np.full(node.shape, ZERO, object),
    "ones": lambda _, node: np.full(node.shape, ONE, object),
    "eye": lambda _, node: linear.identity(node.shape[0]),
    "diag": _whole(lambda a: linear.diagonal(a) if a.ndim == 1 else a.diagonal()),
    "reshape": lambda x, node: x[0].reshape(node.shape),
    "transpose": lambda x, node: x[0].transpose(node.options["axes"]),
    "concatenate": lambda x, node: np.concatenate(x, node.options["axis"]),
    "stack": lambda x, node: np.stack(x, node.options["axis"]),
    "MatMult": _whole(linear.matmul),
    "dot": _whole(linear.matmul),
    "trace": _whole(lambda a: total(a.diagonal().tolist())),
    "det": _whole(linear.determinant),
    "inv": _whole(linear.inverse),
    "solve": _whole(linear.solve),
    "cholesky": _whole(linear.cholesky),
    "qr_r": _whole(linear.qr_r),
    "eigvalsh": _whole(spectral.eigenvalues),
    "svdvals": _whole(spectral.singular_values),
    "sqrtm": _whole(spectral.square_root),
    "tridiagonal_solve": _whole(linear.tridiagonal_solve),
}
