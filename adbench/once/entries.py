"""What the function table says of a function, and the families that most functions belong to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from adbench.once import julia_arrays, shapes
from adbench.once.program import Node, Refusal, Shape
from adbench.once.reference import kinks
from adbench.once.reference.linear import Array
from adbench.once.text import ATOM, COMPARISON, POWER, SIGN, Text, commas, infix

REQUIRED = object()

Options = dict[str, Any]
Lowering = Callable[[Sequence[Text], Node], str | Text | None]


@dataclass(frozen=True)
class Entry:
    """A lowering that gives None says that the framework has no such function."""

    # One letter for each operand: a for numbers, b for truth values. `*` is one list of arrays.
    operands: str
    # The result's shape, from the operands' shapes. It tidies the options in place.
    shape: Callable[[Sequence[Shape], Options], Shape]
    reference: Callable[[Sequence[Array], Node], Any]
    jax: Lowering
    julia: Lowering
    # What may follow the operands, in order, with the defaults. After "*", only by keyword.
    options: Mapping[str, Any] = field(default_factory=dict)
    boolean: bool = False
    # The Julia package that `julia` calls on, if not the standard library.
    package: str = ""
    # Written as an operator or a subscript, and not called by this name.
    syntax: str = ""


def lacking(_operands: Sequence[Text], _node: Node) -> None:
    return None


def _each(function: Callable[..., Any]) -> Callable[[Sequence[Array], Node], Any]:
    return lambda arrays, _: np.frompyfunc(function, len(arrays), 1)(*arrays)


def _broadcast(given: Sequence[Shape], _: Options) -> Shape:
    return shapes.broadcast(*given)


def elementwise(
    reference: Callable[..., Any], jax: str, julia: str, operands: str = "a", package: str = ""
) -> Entry:
    """`julia` is a function's name, or a call in which {} stands for the operands."""

    def in_julia(given: Sequence[Text], node: Node) -> str:
        name, _, rest = (julia if "(" in julia else julia + "({})").partition("(")
        arguments = commas(julia_arrays.aligned(x, node.rank) for x in given)
        return f"{name}{'.' * bool(node.shape)}({rest.format(arguments)}"

    def in_jax(given: Sequence[Text], _: Node) -> str:
        return f"{jax}({commas(given)})"

    return Entry(operands, _broadcast, _each(reference), in_jax, in_julia, package=package)


def operator(
    reference: Callable[..., Any],
    symbol: str,
    binding: int,
    operands: str = "aa",
    julia: str = "",
    boolean: bool = False,
) -> Entry:
    def written(sign: str, given: Sequence[Text], node: Node) -> Text:
        if len(given) == 1:
            return Text(sign + given[0].atom, node.shape, SIGN)
        return Text(infix(given[0], sign, given[1], binding), node.shape, binding)

    def in_julia(given: Sequence[Text], node: Node) -> Text:
        sign = "." * bool(node.shape) + (julia or symbol)
        return written(sign, [julia_arrays.aligned(x, node.rank) for x in given], node)

    return Entry(
        operands,
        _broadcast,
        _each(reference),
        lambda given, node: written(symbol, given, node),
        in_julia,
        boolean=boolean,
        syntax=f"{symbol}a" if len(operands) == 1 else f"a {symbol} b",
    )


def comparison(holds: Callable[[int, int], bool], symbol: str) -> Entry:
    return operator(partial(kinks.compare, holds), symbol, COMPARISON, boolean=True)


def whole_power(symbol: Callable[[Node], str]) -> Lowering:
    """Both frameworks have a rule of their own for an integer exponent."""
    return lambda x, node: Text(
        infix(
            x[0],
            symbol(node),
            Text(str(n := node.options["n"]), (), SIGN if n < 0 else ATOM),
            POWER,
        ),
        node.shape,
        POWER,
    )


def lanes(array: Array, axes: Sequence[int]) -> list[list[Any]]:
    """The runs of elements that a reduction over `axes` combines, in the result's order."""
    moved = np.moveaxis(array, axes, range(array.ndim - len(axes), array.ndim))
    found: list[list[Any]] = moved.reshape(
        -1, int(np.prod([array.shape[a] for a in axes]))
    ).tolist()
    return found


def reduction(
    reference: Callable[..., Any],
    jax: str,
    julia: str | Lowering,
    options: Mapping[str, Any] | None = None,
    operands: str = "a",
    package: str = "",
) -> Entry:
    """`reference` gets one run of each operand, and then the `ddof` if there is one."""

    def shape(given: Sequence[Shape], options: Options) -> Shape:
        if len(set(given)) > 1 or not given[0]:
            raise Refusal(f"it takes arrays of one shape, not {' and '.join(map(str, given))}")
        options["axis"] = shapes.axes(options["axis"], len(given[0]))
        if options["keepdims"] not in (True, False) or options.get("ddof", 0) not in (0, 1):
            raise Refusal("keepdims is True or False, and ddof is 0 or 1")
        return shapes.reduced(given[0], options["axis"], options["keepdims"])

    def evaluate(arrays: Sequence[Array], node: Node) -> Array:
        ddof = [node.options["ddof"]] if "ddof" in node.options else []
        runs = zip(*(lanes(array, node.options["axis"]) for array in arrays), strict=True)
        return np.array([reference(*run, *ddof) for run in runs], object).reshape(node.shape)

    def in_jax(given: Sequence[Text], node: Node) -> str:
        axes, named = node.options["axis"], [f"b={weights}" for weights in given[1:]]
        if len(axes) < given[0].rank:
            named.append(f"axis={axes[0] if len(axes) == 1 else axes}")
        named += [f"{k}={node.options[k]}" for k in ("ddof", "keepdims") if node.options.get(k)]
        return f"{jax}({commas([given[0], *named])})"

    def in_julia(given: Sequence[Text], node: Node) -> str | Text | None:
        if not isinstance(julia, str):
            return julia(given, node)
        ddof = node.options.get("ddof")
        named = [] if ddof is None else [f"corrected = {'true' if ddof else 'false'}"]
        return julia_arrays.reduction(
            julia + "(", given[0], node.options["axis"], node.shape, *named
        )

    options = options or {"axis": None, "*": None, "keepdims": False}
    return Entry(operands, shape, evaluate, in_jax, in_julia, options, package=package)


def scan(
    reference: Callable[..., Any], jax: str, julia: str, default: int | None, package: str = ""
) -> Entry:
    """A function from each run along one axis to another run. No axis means the flat array."""

    def shape(given: Sequence[Shape], options: Options) -> Shape:
        if options["axis"] is None and default is not None:
            raise Refusal("it needs one axis; flatten with reshape first")
        result = shapes.reshaped(given[0], -1) if options["axis"] is None else given[0]
        options["axis"] = shapes.axis(
            0 if options["axis"] is None else options["axis"], len(result)
        )
        return result

    def evaluate(arrays: Sequence[Array], node: Node) -> Array:
        moved = np.moveaxis(arrays[0].reshape(node.shape), node.options["axis"], -1)
        runs = [list(reference(run)) for run in lanes(moved, [node.rank - 1])]
        return np.moveaxis(np.array(runs, object).reshape(moved.shape), -1, node.options["axis"])

    def in_jax(given: Sequence[Text], node: Node) -> str:
        plain = node.rank == 1
        return f"{jax}({given[0]}{'' if plain else ', axis=' + str(node.options['axis'])})"

    def in_julia(given: Sequence[Text], node: Node) -> str:
        return julia_arrays.along(
            julia, julia_arrays.reshape(given[0], node.shape), node.options["axis"]
        )

    lowering = in_julia if julia else lacking
    return Entry("a", shape, evaluate, in_jax, lowering, {"axis": default}, package=package)


def fixed(
    reference: Callable[..., Any], shape: Callable[..., Shape], jax: str, julia: str, count: int = 1
) -> Entry:
    """A function of whole arrays with no options, whose code is a template in each framework."""
    return Entry(
        "a" * count,
        lambda given, _: shape(*given),
        lambda arrays, _: reference(*arrays),
        lambda given, _: jax.format(*given),
        lambda given, _: julia.format(*given),
    )
