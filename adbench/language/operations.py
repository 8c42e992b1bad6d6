"""The operation table: the operands, options and shape rule of each operation in the language.

The reference and each framework have a table of their own, with the same keys.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from adbench.language import shapes
from adbench.language.program import Refusal, Shape
from adbench.language.text import COMPARISON, LOGIC, POWER, PRODUCT, SIGN, SUM

REQUIRED = object()

Options = dict[str, Any]


@dataclass(frozen=True)
class Operation:
    # One letter for each operand: a for numbers, b for truth values. `*` is one list of arrays.
    operands: str
    # The result's shape, from the operands' shapes. It normalises the options in place.
    shape: Callable[[Sequence[Shape], Options], Shape]
    # What may follow the operands, in order, with the defaults. After "*", only by keyword.
    options: Mapping[str, Any] = field(default_factory=dict)
    boolean: bool = False
    # An example of its use, if it is written as an operator or a subscript and not as a call.
    syntax: str = ""


# Each elementwise operator's symbol and precedence, under its name in Python's syntax tree.
OPERATORS = {
    "Add": ("+", SUM),
    "Sub": ("-", SUM),
    "Mult": ("*", PRODUCT),
    "Div": ("/", PRODUCT),
    "Pow": ("**", POWER),
    "USub": ("-", SIGN),
    "Lt": ("<", COMPARISON),
    "LtE": ("<=", COMPARISON),
    "Gt": (">", COMPARISON),
    "GtE": (">=", COMPARISON),
    "Eq": ("==", COMPARISON),
    "NotEq": ("!=", COMPARISON),
    "BitAnd": ("&", LOGIC),
    "BitOr": ("|", LOGIC),
    "Invert": ("~", SIGN),
}


def _elementwise(operands: str = "a") -> Operation:
    return Operation(operands, lambda given, _: shapes.broadcast(*given))


def _operator(name: str) -> Operation:
    symbol, binding = OPERATORS[name]
    kind = "b" if symbol in ("&", "|", "~") else "a"
    return replace(
        _elementwise(kind if binding == SIGN else kind * 2),
        boolean=kind == "b" or binding == COMPARISON,
        syntax=f"{symbol}a" if binding == SIGN else f"a {symbol} b",
    )


def _reduction(options: Mapping[str, Any] | None = None, operands: str = "a") -> Operation:
    def shape(given: Sequence[Shape], options: Options) -> Shape:
        if len(set(given)) > 1 or not given[0]:
            raise Refusal(f"it takes arrays of one shape, not {' and '.join(map(str, given))}")
        options["axis"] = shapes.axes(options["axis"], len(given[0]))
        if options["keepdims"] not in (True, False) or options.get("ddof", 0) not in (0, 1):
            raise Refusal("keepdims is True or False, and ddof is 0 or 1")
        return shapes.reduced(given[0], options["axis"], options["keepdims"])

    return Operation(operands, shape, options or {"axis": None, "*": None, "keepdims": False})


def _along_axis(default: int | None) -> Operation:
    """Works along one axis and keeps its length. `axis=None` flattens the array first."""

    def shape(given: Sequence[Shape], options: Options) -> Shape:
        if options["axis"] is None and default is not None:
            raise Refusal("it needs one axis; flatten with reshape first")
        result = shapes.reshaped(given[0], -1) if options["axis"] is None else given[0]
        options["axis"] = shapes.axis(
            0 if options["axis"] is None else options["axis"], len(result)
        )
        return result

    return Operation("a", shape, {"axis": default})


def _without_options(shape: Callable[..., Shape], count: int = 1) -> Operation:
    return Operation("a" * count, lambda given, _: shape(*given))


def _joining(new_axes: int, shape: Callable[..., Shape]) -> Operation:
    def checked(given: Sequence[Shape], options: Options) -> Shape:
        options["axis"] = shapes.axis(options["axis"], len(given[0]) + new_axes)
        return shape(given, options["axis"])

    return Operation("*", checked, {"axis": 0})


def _updated(given: Sequence[Shape], options: Options) -> Shape:
    target = shapes.indexed(options["index"])
    if shapes.broadcast(given[1], target) != target:
        raise Refusal(f"shape {given[1]} does not fit into the selection, of shape {target}")
    return given[0]


def _transposed(given: Sequence[Shape], options: Options) -> Shape:
    rank = len(given[0])
    order = (
        tuple(range(rank))[::-1] if options["axes"] is None else shapes.axes(options["axes"], rank)
    )
    if len(order) != rank:
        raise Refusal(f"axes {options['axes']} must name each of the {rank} axes")
    options["axes"] = order
    return tuple(given[0][axis] for axis in order)


def _whole_exponent(given: Sequence[Shape], options: Options) -> Shape:
    if type(options["n"]) is not int or abs(options["n"]) > 2000:
        raise Refusal("its exponent is a whole number, of at most 2000")
    return given[0]


def _tridiagonal(lower: Shape, middle: Shape, upper: Shape, right: Shape) -> Shape:
    if not lower == middle == upper == shapes.matrix(right)[:1]:
        raise Refusal("it takes three vectors of one length, and a matrix with that many rows")
    return right


_UNARY = """exp expm1 log log1p log2 log10 sqrt square sin cos tan arcsin arccos arctan sinh cosh
tanh arcsinh arccosh arctanh sinc sigmoid softplus i0 digamma abs sign relu stop_gradient"""

OPERATIONS: dict[str, Operation] = {
    # Operators and subscripts.
    **{name: _operator(name) for name in OPERATORS},
    "WholePow": Operation("a", _whole_exponent, syntax="a ** 2"),
    "MatMult": replace(_without_options(shapes.product, 2), syntax="a @ b"),
    "Index": Operation("a", lambda _, o: shapes.indexed(o["index"]), syntax="a[i, j:k]"),
    "Set": Operation("aa", _updated, syntax="a.at[i].set(b)"),
    "AddAt": Operation("aa", _updated, syntax="a.at[i].add(b)"),
    # Element by element.
    **dict.fromkeys(_UNARY.split(), _elementwise()),
    **dict.fromkeys(["arctan2", "hypot", "logaddexp", "maximum", "minimum"], _elementwise("aa")),
    **dict.fromkeys(["betainc", "clip"], _elementwise("aaa")),
    "where": _elementwise("baa"),
    "ldexp": Operation("a", _whole_exponent, {"n": REQUIRED}),
    # Along axes.
    **dict.fromkeys(["sum", "prod", "mean", "max", "min", "logsumexp"], _reduction()),
    **dict.fromkeys(
        ["var", "std"], _reduction({"axis": None, "*": None, "ddof": 0, "keepdims": False})
    ),
    # NumPy's norm takes an order, and not an axis, in second place.
    "norm": _reduction({"*": None, "axis": None, "keepdims": False}),
    "weighted_logsumexp": _reduction(operands="aa"),
    **dict.fromkeys(["cumsum", "cumprod"], _along_axis(None)),
    **dict.fromkeys(["sort", "softmax", "log_softmax"], _along_axis(-1)),
    # Making and rearranging.
    **dict.fromkeys(
        ["zeros", "ones"],
        Operation("", lambda _, o: shapes.lengths(o["shape"]), {"shape": REQUIRED}),
    ),
    "eye": Operation("", lambda _, o: shapes.lengths((o["n"], o["n"])), {"n": REQUIRED}),
    "diag": _without_options(lambda a: a * 2 if len(a) == 1 else (min(shapes.matrix(a)),)),
    "reshape": Operation("a", lambda x, o: shapes.reshaped(x[0], o["shape"]), {"shape": REQUIRED}),
    "transpose": Operation("a", _transposed, {"axes": None}),
    "concatenate": _joining(0, shapes.joined),
    "stack": _joining(1, shapes.stacked),
    # Linear algebra.
    "dot": _without_options(shapes.product, 2),
    **dict.fromkeys(["trace", "det"], _without_options(lambda a: shapes.square(a)[:0])),
    **dict.fromkeys(["inv", "cholesky", "sqrtm"], _without_options(shapes.square)),
    "solve": _without_options(lambda a, b: shapes.product(shapes.square(a), b), 2),
    "qr_r": _without_options(lambda a: (min(shapes.matrix(a)), a[1])),
    "eigvalsh": _without_options(lambda a: shapes.square(a)[:1]),
    "svdvals": _without_options(lambda a: (min(shapes.matrix(a)),)),
    "tridiagonal_solve": _without_options(_tridiagonal, 4),
}
