"""How the reference evaluates each operation of the language that has no definition."""

import math
import operator as op
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from adbench.language import shapes
from adbench.language.dtypes import rounded_to
from adbench.language.operations import OPERATIONS
from adbench.language.program import Node
from adbench.reference import formulas, indexing, kinks, linear, special, spectra
from adbench.reference.arithmetic import ARITHMETIC, Grid
from adbench.reference.arrays import Array, constant, detached, total
from adbench.reference.functions import FUNCTIONS, power, sqrt
from adbench.reference.moves import ABSENT
from adbench.reference.selection import assembled

# Takes the operands, which are arrays or conditions, and the node.
Evaluator = Callable[[Sequence[Any], Node], Any]


def _of_operands(function: Callable[..., Any]) -> Evaluator:
    return lambda operands, _: function(*operands)


def _reduction(function: Callable[..., Array]) -> Evaluator:
    """`function` combines along the last axis. It also gets the `ddof`, if there is one."""

    def evaluate(operands: Sequence[Array], node: Node) -> Array:
        axes, given = sorted(node.options["axis"]), operands[0].shape
        order = [axis for axis in range(len(given)) if axis not in axes] + axes
        lanes = (node.size, math.prod(given) // node.size)
        ddof = [node.options["ddof"]] if "ddof" in node.options else []
        return function(*(_permuted(x, order).reshape(lanes) for x in operands), *ddof).reshape(
            node.shape
        )

    return evaluate


def _along_axis(function: Callable[[Array], Array]) -> Evaluator:
    """`function` works along the last axis."""

    def evaluate(operands: Sequence[Array], node: Node) -> Array:
        order, axis = list(range(node.rank)), node.options["axis"]
        order[axis], order[-1] = order[-1], order[axis]
        return _permuted(function(_permuted(operands[0].reshape(node.shape), order)), order)

    return evaluate


def _permuted(x: Array, axes: Sequence[int]) -> Array:
    return x if list(axes) == sorted(axes) else x.arranged(lambda places: places.transpose(axes))


def _set(array: Array, new: Array, node: Node) -> Array:
    def move(places: list[Grid]) -> Grid:
        result = np.array(places[0])
        result[shapes.slices(node.options["index"])] = places[1]
        return result

    return assembled([array, new], move)


def _index(array: Array, node: Node) -> Array:
    return array[shapes.slices(node.options["index"])]


def _moved(move: Callable[..., Grid]) -> Evaluator:
    # Places count from 1 here, so that the zeros which NumPy fills in become absent.
    return lambda x, node: x[0].arranged(
        lambda places: move(places - ABSENT, **node.options) + ABSENT
    )


def _place(sign: int) -> Evaluator:
    def evaluate(operands: Sequence[Array], node: Node) -> Array:
        axis = node.options["axis"]
        lanes = operands[0].arranged(
            np.ravel if axis is None else lambda x: np.moveaxis(x, axis, -1)
        )
        return indexing.place_of_extreme(lanes, sign)

    return evaluate


def _gathering(pick: Callable[..., Grid]) -> Evaluator:
    def evaluate(x: Sequence[Array], node: Node) -> Array:
        axis = node.options["axis"]
        return indexing.gather(x[0], x[1], x[0].shape[axis], partial(pick, axis=axis))

    return evaluate


def _arange(_: Sequence[Array], node: Node) -> Array:
    numbers = range(*(node.options[key] for key in ("start", "stop", "step")))
    return constant(rounded_to(ARITHMETIC.get().dtype, numbers))


def _logaddexp(a: Array, b: Array) -> Array:
    return formulas.logsumexp(formulas.paired(a, b))


_COMPARISONS = {"Lt": op.lt, "LtE": op.le, "Gt": op.gt, "GtE": op.ge, "Eq": op.eq, "NotEq": op.ne}

_OF_OPERANDS: dict[str, Callable[..., Any]] = {
    **FUNCTIONS,
    "Add": op.add,
    "Sub": op.sub,
    "Mult": op.mul,
    "Div": formulas.divide,
    "Pow": power,
    "USub": op.neg,
    **{name: partial(kinks.compare, holds) for name, holds in _COMPARISONS.items()},
    "BitAnd": kinks.both,
    "BitOr": kinks.either,
    "Invert": kinks.negate,
    "square": lambda x: x * x,
    "hypot": lambda a, b: formulas.norm(formulas.paired(a, b)),
    "logaddexp": _logaddexp,
    "abs": kinks.absolute,
    "sign": kinks.sign,
    "relu": lambda x: kinks.maximum(x, 0),
    "maximum": kinks.maximum,
    "minimum": kinks.minimum,
    "clip": kinks.clip,
    "where": kinks.where,
    "stop_gradient": detached,
    "floor": indexing.floor,
    "ceil": lambda x: -indexing.floor(-x),
    "round": indexing.nearest_whole,
    "trunc": indexing.trunc,
    "ScatterSet": partial(indexing.scatter, adds=False),
    "ScatterAdd": partial(indexing.scatter, adds=True),
    "expm": spectra.exponential,
    "MatMult": op.matmul,
    "dot": op.matmul,
    "trace": lambda a: total(linear.diag(a)),
    "det": linear.determinant,
    "inv": linear.inverse,
    "solve": linear.solve,
    "cholesky": linear.cholesky,
    "qr_r": linear.qr_r,
    "eigvalsh": spectra.eigenvalues,
    "svdvals": spectra.singular_values,
    "sqrtm": spectra.square_root,
    "tridiagonal_solve": linear.tridiagonal_solve,
}

EVALUATORS: dict[str, Evaluator] = {
    **{name: _of_operands(function) for name, function in _OF_OPERANDS.items()},
    **{name: _moved(entry.move) for name, entry in OPERATIONS.items() if entry.move},
    "polygamma": lambda x, node: special.polygamma(node.options["n"])(x[0]),
    "expn": lambda x, node: special.expn(node.options["n"])(x[0]),
    "take": _gathering(np.take),
    "take_along_axis": _gathering(np.take_along_axis),
    "argmax": _place(1),
    "argmin": _place(-1),
    "argsort": _along_axis(indexing.argsort),
    "cummax": _along_axis(partial(formulas.running, kinks.maximum)),
    "cummin": _along_axis(partial(formulas.running, kinks.minimum)),
    "cumlogsumexp": _along_axis(lambda x: linear.normwise(formulas.running(_logaddexp, x))),
    "arange": _arange,
    "WholePow": lambda x, node: formulas.whole_power(x[0], node.options["n"]),
    "ldexp": lambda x, node: formulas.ldexp(x[0], node.options["n"]),
    "Index": lambda x, node: _index(x[0], node),
    "Set": lambda x, node: _set(x[0], x[1], node),
    "AddAt": lambda x, node: _set(x[0], _index(x[0], node) + x[1], node),
    "sum": _reduction(total),
    "prod": _reduction(formulas.product),
    "mean": _reduction(formulas.mean),
    "var": _reduction(formulas.variance),
    "std": _reduction(lambda *x: sqrt(formulas.variance(*x))),
    "max": _reduction(partial(kinks.extreme, sign=1)),
    "min": _reduction(partial(kinks.extreme, sign=-1)),
    "norm": _reduction(formulas.norm),
    "logsumexp": _reduction(formulas.logsumexp),
    "weighted_logsumexp": _reduction(formulas.logsumexp),
    "cumsum": _along_axis(partial(formulas.running, op.add)),
    "cumprod": _along_axis(partial(formulas.running, op.mul)),
    "sort": _along_axis(kinks.sort),
    "softmax": _along_axis(formulas.softmax),
    "log_softmax": _along_axis(formulas.log_softmax),
    "zeros": lambda _, node: constant(np.zeros(node.shape)),
    "ones": lambda _, node: constant(np.ones(node.shape)),
    "eye": lambda _, node: constant(np.eye(node.shape[0])),
    "reshape": lambda x, node: x[0].reshape(node.shape),
    "transpose": lambda x, node: _permuted(x[0], node.options["axes"]),
    "concatenate": lambda x, node: assembled(x, partial(np.concatenate, axis=node.options["axis"])),
    "stack": lambda x, node: assembled(x, partial(np.stack, axis=node.options["axis"])),
}
