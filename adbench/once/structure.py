"""Entries for the functions that make arrays, or move their elements about."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from adbench.once import julia_arrays, shapes
from adbench.once.entries import REQUIRED, Entry, Options
from adbench.once.program import Node, Refusal, Shape
from adbench.once.reference import linear
from adbench.once.reference.linear import Array
from adbench.once.reference.numbers import ONE, ZERO
from adbench.once.text import Text, commas, tuple_of


def _slices(index: Sequence[int | range]) -> tuple[Any, ...]:
    return tuple(
        part
        if isinstance(part, int)
        else slice(part.start, None if part.stop < 0 else part.stop, part.step)
        for part in index
    )


def _python_subscripts(node: Node) -> str:
    def one(part: int | slice, length: int) -> str:
        if isinstance(part, int):
            return str(part)
        stop = "" if part.stop in (None, length) else part.stop
        if part.step == 1:
            return f"{part.start or ''}:{stop}"
        return f"{part.start}:{stop}:{part.step}"

    return commas(map(one, _slices(node.options["index"]), node.operands[0].shape))


def _julia_subscripts(node: Node) -> str:
    return julia_arrays.subscripts(node.options["index"], node.operands[0].shape)


index = Entry(
    "a",
    lambda _, options: shapes.indexed(options["index"]),
    lambda x, node: x[0][_slices(node.options["index"])],
    lambda x, node: f"{x[0].atom}[{_python_subscripts(node)}]",
    lambda x, node: f"{x[0].atom}[{_julia_subscripts(node)}]",
    syntax="a[i, j:k]",
)


def update(method: str, helper: str, combine: Callable[[Any, Any], Any]) -> Entry:
    def shape(given: Sequence[Shape], options: Options) -> Shape:
        target = shapes.indexed(options["index"])
        if shapes.broadcast(given[1], target) != target:
            raise Refusal(f"shape {given[1]} does not fit into the selection, of shape {target}")
        return given[0]

    def evaluate(arrays: Sequence[Array], node: Node) -> Array:
        result, where = arrays[0].copy(), _slices(node.options["index"])
        result[where] = np.frompyfunc(combine, 2, 1)(result[where], arrays[1])
        return result

    def in_julia(given: Sequence[Text], node: Node) -> str:
        value = julia_arrays.aligned(given[1], len(shapes.indexed(node.options["index"])))
        return f"{helper}({given[0]}, {value}, {_julia_subscripts(node)})"

    return Entry(
        "aa",
        shape,
        evaluate,
        lambda x, node: f"{x[0].atom}.at[{_python_subscripts(node)}].{method}({x[1]})",
        in_julia,
        syntax=f"a.at[i].{method}(b)",
    )


reshape = Entry(
    "a",
    lambda given, options: shapes.reshaped(given[0], options["shape"]),
    lambda x, node: x[0].reshape(node.shape),
    lambda x, node: f"jnp.reshape({x[0]}, {node.shape})",
    lambda x, node: julia_arrays.reshape(x[0], node.shape),
    {"shape": REQUIRED},
)


def _transposed(given: Sequence[Shape], options: Options) -> Shape:
    rank = len(given[0])
    order = (
        tuple(range(rank))[::-1] if options["axes"] is None else shapes.axes(options["axes"], rank)
    )
    if len(order) != rank:
        raise Refusal(f"axes {options['axes']} must name each of the {rank} axes")
    options["axes"] = order
    return tuple(given[0][axis] for axis in order)


transpose = Entry(
    "a",
    _transposed,
    lambda x, node: x[0].transpose(node.options["axes"]),
    lambda x, node: f"jnp.transpose({x[0]}, {node.options['axes']})",
    lambda x, node: (
        f"permutedims({x[0]}, {julia_arrays.dims(node.options['axes'])})" if node.rank > 1 else x[0]
    ),
    {"axes": None},
)


def _joining(
    name: str, new_axes: int, shape: Callable[..., Shape], julia: Callable[..., str]
) -> Entry:
    def checked(given: Sequence[Shape], options: Options) -> Shape:
        options["axis"] = shapes.axis(options["axis"], len(given[0]) + new_axes)
        return shape(given, options["axis"])

    def in_jax(given: Sequence[Text], node: Node) -> str:
        axis = node.options["axis"]
        return f"jnp.{name}([{commas(given)}]{f', axis={axis}' if axis else ''})"

    return Entry(
        "*",
        checked,
        lambda arrays, node: getattr(np, name)(arrays, node.options["axis"]),
        in_jax,
        lambda given, node: julia(given, node.options["axis"]),
        {"axis": 0},
    )


concatenate = _joining("concatenate", 0, shapes.joined, julia_arrays.concatenate)
stack = _joining("stack", 1, shapes.stacked, julia_arrays.stack)


def filled(name: str, value: object) -> Entry:
    return Entry(
        "",
        lambda _, options: shapes.lengths(options["shape"]),
        lambda _, node: np.full(node.shape, value, object),
        lambda _, node: f"jnp.{name}({node.shape})",
        lambda _, node: f"{name}(T, {tuple_of(node.shape)})" if node.shape else f"{name[:-1]}(T)",
        {"shape": REQUIRED},
    )


zeros, ones = filled("zeros", ZERO), filled("ones", ONE)

eye = Entry(
    "",
    lambda _, options: shapes.lengths((options["n"], options["n"])),
    lambda _, node: linear.identity(node.shape[0]),
    lambda _, node: f"jnp.eye({node.shape[0]})",
    lambda _, node: f"Matrix{{T}}(I, {commas(node.shape)})",
    {"n": REQUIRED},
)

diag = Entry(
    "a",
    lambda given, _: given[0] * 2 if len(given[0]) == 1 else (min(shapes.matrix(given[0])),),
    lambda x, _: linear.diagonal(x[0]) if x[0].ndim == 1 else x[0].diagonal(),
    lambda x, _: f"jnp.diag({x[0]})",
    lambda x, _: f"{'diagm' if x[0].rank == 1 else 'diag'}({x[0]})",
)
