"""Making arrays, and moving their elements about."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from adbench.language import shapes
from adbench.language.domains import INDEX, REAL
from adbench.language.operations.entry import (
    REQUIRED,
    Operation,
    Options,
    ShapeRule,
    among,
    one_axis,
    ranked,
    uses,
    whole,
)
from adbench.language.program import Refusal, Shape


def _moving(
    move: Callable[..., Any], shape: ShapeRule | None, examples: str, /, **options: Any
) -> Operation:
    """With no `shape`, NumPy is asked. Its options must then be whole numbers, or None."""

    def by_numpy(given: Sequence[Shape], options: Options) -> Shape:
        for key in options:
            if options[key] is not None or defaults[key] is not None:
                whole(options, key)
        try:
            return tuple(move(np.empty(given[0], bool), **options).shape)
        except ValueError as error:
            raise Refusal(f"{error}, for shape {given[0]}") from None

    defaults: Mapping[str, Any] = options
    return Operation("a", shape or by_numpy, options, move=move, examples=uses(examples))


def _joining(new_axes: int, shape: Callable[..., Shape], examples: str) -> Operation:
    def checked(given: Sequence[Shape], options: Options) -> Shape:
        options["axis"] = shapes.axis(options["axis"], len(given[0]) + new_axes)
        return shape(given, options["axis"])

    return Operation("*", checked, {"axis": 0}, examples=uses(examples))


def _transposed(given: Sequence[Shape], options: Options) -> Shape:
    rank = len(given[0])
    order = (
        tuple(range(rank))[::-1] if options["axes"] is None else shapes.axes(options["axes"], rank)
    )
    if len(order) != rank:
        raise Refusal(f"axes {options['axes']} must name each of the {rank} axes")
    options["axes"] = order
    return tuple(given[0][axis] for axis in order)


def _diag(given: Sequence[Shape], options: Options) -> Shape:
    offset = whole(options, "k")
    if len(given[0]) == 1:
        return (given[0][0] + abs(offset),) * 2
    rows, columns = shapes.matrix(given[0])
    return (max(0, min(rows + min(offset, 0), columns - max(offset, 0))),)


def _triangle(given: Sequence[Shape], options: Options) -> Shape:
    whole(options, "k")
    return ranked(given[0], 2)


def _flipped(given: Sequence[Shape], options: Options) -> Shape:
    options["axis"] = shapes.axes(options["axis"], len(ranked(given[0], 1)))
    return given[0]


def _rolled(given: Sequence[Shape], options: Options) -> Shape:
    whole(options, "shift")
    if options["axis"] is not None:
        one_axis(options, given[0])
    return ranked(given[0], 1)


def _padded(given: Sequence[Shape], options: Options) -> Shape:
    shape, mode = ranked(given[0], 1), among(options, "mode", "constant", "edge", "reflect", "wrap")
    try:
        widths = np.broadcast_to(options["pad_width"], (len(shape), 2))
    except ValueError:
        widths = np.array(-1)
    if widths.dtype.kind != "i" or widths.min() < 0:
        raise Refusal("pad_width is a whole number, a pair, or a pair for each axis; none below 0")
    options["pad_width"] = pairs = tuple(map(tuple, widths.tolist()))
    if mode != "constant" and any(max(pair) >= n for pair, n in zip(pairs, shape, strict=True)):
        raise Refusal(f"with mode {mode!r}, each width must be less than its axis is long")
    return tuple(n + sum(pair) for pair, n in zip(pairs, shape, strict=True))


def _tiled(given: Sequence[Shape], options: Options) -> Shape:
    reps = shapes.lengths(options["reps"])
    rank = max(len(reps), len(given[0]), 1)
    options["reps"], shape = (((1,) * rank + x)[-rank:] for x in (reps, given[0]))
    return tuple(n * times for n, times in zip(shape, options["reps"], strict=True))


def _repeated(given: Sequence[Shape], options: Options) -> Shape:
    shape, times = given[0], whole(options, "repeats", 1)
    if options["axis"] is None:
        return (math.prod(shape) * times,)
    axis = one_axis(options, shape)
    return (*shape[:axis], shape[axis] * times, *shape[axis + 1 :])


def _broadcast(given: Sequence[Shape], options: Options) -> Shape:
    options["shape"] = wanted = shapes.lengths(options["shape"])
    if shapes.broadcast(given[0], wanted) != wanted:
        raise Refusal(f"shape {given[0]} does not broadcast to {wanted}")
    return wanted


def _counted(_: Sequence[Shape], options: Options) -> Shape:
    if options["stop"] is None:
        options["start"], options["stop"] = 0, options["start"]
    if not whole(options, "step"):
        raise Refusal("its step cannot be 0")
    return (len(range(whole(options, "start"), whole(options, "stop"), options["step"])),)


def _linspace(given: Sequence[Shape], options: Options) -> str:
    count = whole(options, "num", 2)
    if any(given):
        raise Refusal("it takes two single numbers")
    return f"share = arange({count}) / {count - 1}\na * (1 - share) + b * share"


def _taken(given: Sequence[Shape], options: Options) -> Shape:
    if options["axis"] is None and len(given[0]) != 1:
        raise Refusal("it needs an axis, unless the array is a vector")
    options["axis"] = options["axis"] if options["axis"] is not None else 0
    axis = one_axis(options, given[0])
    return given[0][:axis] + given[1] + given[0][axis + 1 :]


def _taken_along(given: Sequence[Shape], options: Options) -> Shape:
    shapes.joined(given, one_axis(options, given[0]))
    return given[1]


TABLE: dict[str, Operation] = {
    **dict.fromkeys(
        ["zeros", "ones"],
        Operation(
            "",
            lambda _, options: shapes.lengths(options["shape"]),
            {"shape": REQUIRED},
            examples=("f((2, 3)) * a",),
        ),
    ),
    "eye": Operation(
        "", lambda _, o: shapes.lengths((o["n"], o["n"])), {"n": REQUIRED}, examples=("f(3) * a",)
    ),
    "arange": Operation(
        "", _counted, {"start": REQUIRED, "stop": None, "step": 1}, examples=("f(5, 0, -2) * a",)
    ),
    "linspace": Operation(
        "aa", options={"num": 50}, definition=_linspace, examples=uses("a, b, 4")
    ),
    "reshape": Operation(
        "a",
        lambda given, options: shapes.reshaped(given[0], options["shape"]),
        {"shape": REQUIRED},
        examples=uses("a23, (3, 2)"),
    ),
    "transpose": Operation("a", _transposed, {"axes": None}, examples=uses("a23; a232, (1, 2, 0)")),
    "concatenate": _joining(0, shapes.joined, "[a3, b2]; [a23, b21], axis=1"),
    "stack": _joining(1, shapes.stacked, "[a, b]; [a3, b3], axis=1"),
    "ravel": _moving(np.ravel, None, "a23"),
    "squeeze": _moving(np.squeeze, None, "a213; a121, axis=-1", axis=None),
    "expand_dims": _moving(np.expand_dims, None, "a23, 1", axis=REQUIRED),
    "swapaxes": _moving(np.swapaxes, None, "a232, 0, -2", axis1=REQUIRED, axis2=REQUIRED),
    "moveaxis": _moving(np.moveaxis, None, "a232, 0, -1", source=REQUIRED, destination=REQUIRED),
    "rot90": _moving(np.rot90, None, "a23; a23, -1", k=1),
    "diagonal": _moving(np.diagonal, None, "a23; a33, -1", offset=0),
    "diag": _moving(np.diag, _diag, "a23; a3; a2, 1; a33, -1", k=0),
    "tril": _moving(np.tril, _triangle, "a33; a23, 1; a222, -1", k=0),
    "triu": _moving(np.triu, _triangle, "a33; a23, 1; a222, 1", k=0),
    "flip": _moving(np.flip, _flipped, "a3; a23, 1; a23", axis=None),
    "roll": _moving(np.roll, _rolled, "a4, 1; a23, -1, 1; a23, 2", shift=REQUIRED, axis=None),
    "pad": _moving(
        np.pad,
        _padded,
        "a3, (1, 2); a23, ((0, 1), (2, 0)); a3, 2, 'edge'; a23, 1, 'reflect'; a3, (2, 1), 'wrap'",
        pad_width=REQUIRED,
        mode="constant",
    ),
    "tile": _moving(np.tile, _tiled, "a3, 2; a3, (2, 2)", reps=REQUIRED),
    "repeat": _moving(np.repeat, _repeated, "a23, 2; a23, 2, axis=0", repeats=REQUIRED, axis=None),
    "broadcast_to": _moving(np.broadcast_to, _broadcast, "a21, (2, 2, 3); a, 3", shape=REQUIRED),
    # By indices that are known only when the computation runs.
    "take": Operation(
        "aa",
        _taken,
        {"axis": None},
        domains=(REAL, INDEX),
        examples=uses("a3, b4; a3, b; a23, b22, axis=1"),
    ),
    "take_along_axis": Operation(
        "aa",
        _taken_along,
        {"axis": -1},
        domains=(REAL, INDEX),
        examples=uses("a23, b22, 1; a32, b22, 0"),
    ),
    "one_hot": Operation(
        "a",
        options={"num_classes": REQUIRED},
        definition=lambda _, o: f"eye({whole(o, 'num_classes', 1)})[a]",
        domains=(INDEX,),
        examples=("f(a2, 3) * b3",),
    ),
}
