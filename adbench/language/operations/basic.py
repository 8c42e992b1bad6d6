"""What is written with operators, subscripts or functions as arguments."""

from collections.abc import Sequence

from adbench.language import shapes
from adbench.language.domains import INDEX, REAL, Domain
from adbench.language.operations.entry import Operation, Options, at_each_rank, broadcasting, whole
from adbench.language.program import Refusal, Shape
from adbench.language.text import COMPARISON, LOGIC, POWER, PRODUCT, SIGN, SUM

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
_IN_NUMPY = """add subtract multiply divide power negative less less_equal greater greater_equal
equal not_equal logical_and logical_or logical_not"""


def _operator(name: str, called: str) -> Operation:
    symbol, binding = OPERATORS[name]
    kind = "b" if symbol in ("&", "|", "~") else "a"
    form = f"{symbol}{{0}}" if binding == SIGN else f"{{0}} {symbol} {{1}}"
    is_boolean = kind == "b" or binding == COMPARISON
    example = form.format(*(["(a{0} > 0.1)", "(b{1} > 0.1)"] if kind == "b" else ["a{0}", "b{1}"]))
    return Operation(
        kind if binding == SIGN else kind * 2,
        broadcasting,
        boolean=is_boolean,
        syntax=form.format("a", "b"),
        called=called,
        # A negative base has whole powers.
        domains=(Domain(0, special=(-2.0,)),) * (name == "Pow"),
        examples=at_each_rank(f"({example}) * a{{0}}")[1:2]
        if is_boolean
        else at_each_rank(example),
    )


def _fitting(array: Shape, new: Shape, target: Shape) -> Shape:
    if shapes.broadcast(new, target) != target:
        raise Refusal(f"shape {new} does not fit into the selection, of shape {target}")
    return array


def _update(method: str) -> Operation:
    return Operation(
        "aa",
        lambda x, options: _fitting(x[0], x[1], shapes.indexed(options["index"])),
        syntax=f"a.at[i].{method}(b)",
        called=f"at.{method}",
        examples=(
            f"a3.at[1].{method}(b)",
            f"a3.at[1:].{method}(b2)",
            f"a23.at[:, ::-2].{method}(b2)",
        ),
    )


def _scatter(method: str) -> Operation:
    return Operation(
        "aaa",
        lambda x, _: _fitting(x[0], x[2], x[1] + x[0][1:]),
        syntax=f"a.at[b].{method}(c)",
        called=f"scatter_{method}",
        domains=(REAL, INDEX),
        examples=(f"a3.at[b2].{method}(c2)", f"a32.at[b].{method}(c2)"),
    )


def _whole_power(given: Sequence[Shape], options: Options) -> Shape:
    if abs(whole(options, "n")) > 2000:
        raise Refusal("its exponent is a whole number, of at most 2000")
    return given[0]


def _control(syntax: str, *examples: str) -> Operation:
    """Its node is made in `control.py`, and has bodies."""
    return Operation("+", syntax=syntax, examples=examples)


TABLE = {
    **{key: _operator(key, name) for key, name in zip(OPERATORS, _IN_NUMPY.split(), strict=True)},
    "WholePow": Operation(
        "a",
        _whole_power,
        syntax="a ** 2",
        called="power",
        examples=("a ** 2", "a ** 3", "a ** -2", "a23 ** 1", "a3 ** 0"),
    ),
    "MatMult": Operation(
        "aa",
        lambda given, _: shapes.product(*given),
        syntax="a @ b",
        called="matmul",
        examples=("a23 @ b32", "a23 @ b3", "a3 @ b32", "a3 @ b3", "a21 @ b12"),
    ),
    "Index": Operation(
        "a",
        lambda _, options: shapes.indexed(options["index"]),
        syntax="a[i, j:k]",
        called="slice",
        examples=("a23[0, 1:]", "a5[::-2]"),
    ),
    "Set": _update("set"),
    "AddAt": _update("add"),
    "ScatterSet": _scatter("set"),
    "ScatterAdd": _scatter("add"),
    "scan": _control(
        "scan(step, init, xs=None, length=None)",
        "scan(lambda h, x: (sin(h) * x, h * x), a, b3)[1]",
        "scan(lambda h, _: (cos(h) * b, None), a2, length=3)[0]",
    ),
    "cond": _control(
        "cond(condition, if_true, if_false, *operands)",
        "cond(a > 0.1, lambda x: x * x * a, lambda x: sin(x), b3)",
    ),
    "while_loop": _control(
        "while_loop(test, step, init, max_steps)",
        "while_loop(lambda x: x * x < 30, lambda x: x * b + 1.5, a, max_steps=4)",
    ),
    "checkpoint": _control(
        "checkpoint(function)(*operands)", "checkpoint(lambda x: sin(x) * b * x)(a3)"
    ),
}
