"""The Julia code for operations that move elements, or find their places."""

from collections.abc import Sequence

import numpy as np

from adbench.frameworks.julia import arrays
from adbench.frameworks.lowering import Lowering
from adbench.language.operations import OPERATIONS
from adbench.language.program import Node, Shape
from adbench.language.text import Text, commas, tuple_of


def _of_matrix(function: str, option: str) -> Lowering:
    return lambda x, node: f"{function}({x[0]}, {node.options[option]})" if x[0].rank == 2 else None


def _diag(x: Sequence[Text], node: Node) -> str:
    offset = node.options["k"]
    if x[0].rank == 1:
        return f"diagm({f'{offset} => ' if offset else ''}{x[0]})"
    return f"diag({x[0]}{f', {offset}' if offset else ''})"


def _permuted(x: Sequence[Text], node: Node) -> str | Text:
    move = OPERATIONS[node.op].move
    assert move
    # An array whose lengths are its axes' numbers shows where each axis goes.
    order = move(np.empty(range(node.rank)), **node.options).shape
    return f"permutedims({x[0]}, {arrays.dims(order)})" if node.rank > 1 else x[0]


def _roll(x: Sequence[Text], node: Node) -> str | Text:
    shift, axis = node.options["shift"], node.options["axis"]
    if axis is not None:
        return f"circshift({x[0]}, {tuple_of([0] * axis + [shift])})"
    rolled = Text(f"circshift({arrays.reshape(x[0], (node.size,))}, {shift})", (node.size,))
    return arrays.reshape(rolled, node.shape)


def _pad(x: Sequence[Text], node: Node) -> str:
    axes, mode = list(zip(x[0].shape, node.options["pad_width"], strict=True)), node.options["mode"]
    if mode == "constant":
        inside = commas(f"{before + 1}:{before + n}" for n, (before, _) in axes)
        return f"updated(zeros(T, {tuple_of(node.shape)}), {x[0]}, {inside})"
    places = (np.pad(np.arange(n) + 1, widths, mode).tolist() for n, widths in axes)
    return f"{x[0].atom}[{commas(places)}]"


def _tile(x: Sequence[Text], node: Node) -> str:
    array = arrays.reshape(x[0], (1,) * (node.rank - x[0].rank) + x[0].shape)
    return f"repeat({array}; outer = {tuple_of(node.options['reps'])})"


def _repeat(x: Sequence[Text], node: Node) -> str:
    times, axis = node.options["repeats"], node.options["axis"]
    array = arrays.reshape(x[0], (node.size // times,)) if axis is None else x[0]
    inner = (times if n == (axis or 0) else 1 for n in range(node.rank))
    return f"repeat({array}; inner = {tuple_of(inner)})"


def _broadcast(x: Text, shape: Shape) -> str:
    ones = f"ones(T, {tuple_of(shape)})"
    return f"({arrays.aligned(x, len(shape)).atom} .* {ones})" if shape else x.atom


def _places(index: Text, length: int) -> str:
    return f"(mod.(Int.({index}), {length}) .+ 1)"


def _take(x: Sequence[Text], node: Node) -> str:
    axis = node.options["axis"]
    picks = (_places(x[1], n) if at == axis else ":" for at, n in enumerate(x[0].shape))
    return f"{x[0].atom}[{commas(picks)}]"


def _take_along(x: Sequence[Text], node: Node) -> str:
    axis = node.options["axis"]
    return f"taken_along({x[0]}, {_places(x[1], x[0].shape[axis])}, {axis + 1})"


def _scatter(combine: str) -> Lowering:
    def lower(x: Sequence[Text], node: Node) -> str:
        places, shape = _places(x[1], node.shape[0]), x[1].shape + node.shape[1:]
        places = places if x[1].shape else f"fill{places}"
        values = _broadcast(x[2], shape) if shape else f"fill({x[2]})"
        return f"scattered({combine}, {x[0]}, {places}, {values})"

    return lower


def _place(x: Sequence[Text], node: Node) -> str | Text:
    axis = node.options["axis"]
    if not node.shape:
        return f"T({node.op}({arrays.reshape(x[0], (node.operands[0].size,))}) - 1)"
    kept = (*node.shape[:axis], 1, *node.shape[axis:])
    found = f"T.(getindex.({node.op}({x[0]}; dims = {axis + 1}), {axis + 1}) .- 1)"
    return arrays.reshape(Text(found, kept), node.shape)


def _argsort(x: Sequence[Text], node: Node) -> str:
    axis = node.options["axis"]
    places = f"CartesianIndices({tuple_of(node.shape)})[{arrays.along('sortperm', x[0], axis)}]"
    return f"T.(getindex.({places}, {axis + 1}) .- 1)"


def _arange(_: Sequence[Text], node: Node) -> str:
    start, step = node.options["start"], node.options["step"]
    return f"collect(T, {start}:{step}:{start + step * (node.size - 1)})"


RESHAPES = ("reshape", "ravel", "squeeze", "expand_dims")
MOVES: dict[str, Lowering] = {
    **dict.fromkeys(RESHAPES, lambda x, node: arrays.reshape(x[0], node.shape)),
    "swapaxes": _permuted,
    "moveaxis": _permuted,
    "diag": _diag,
    "diagonal": _of_matrix("diag", "offset"),
    "rot90": _of_matrix("rotl90", "k"),
    "tril": _of_matrix("tril", "k"),
    "triu": _of_matrix("triu", "k"),
    "flip": lambda x, node: f"reverse({x[0]}; dims = {arrays.dims(node.options['axis'])})",
    "roll": _roll,
    "pad": _pad,
    "tile": _tile,
    "repeat": _repeat,
    "broadcast_to": lambda x, node: _broadcast(x[0], node.shape),
    "take": _take,
    "take_along_axis": _take_along,
    "ScatterSet": _scatter("(_, new) -> new"),
    "ScatterAdd": _scatter("+"),
    "argmax": _place,
    "argmin": _place,
    "argsort": _argsort,
    "arange": _arange,
}
