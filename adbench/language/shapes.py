"""NumPy's shape rules. Each returns the result's shape, or refuses with the cause."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from adbench.language.program import Refusal, Shape


def broadcast(*shapes: Shape) -> Shape:
    try:
        return tuple(np.broadcast_shapes(*shapes))
    except ValueError:
        raise Refusal(f"shapes {' and '.join(map(str, shapes))} do not broadcast") from None


def axis(value: Any, rank: int) -> int:
    if type(value) is not int or not -rank <= value < rank:
        raise Refusal(f"axis {value} is not one of the {rank} axes here")
    return value % rank


def axes(value: Any, rank: int) -> tuple[int, ...]:
    if value is None:
        return tuple(range(rank))
    found = tuple(axis(one, rank) for one in (value if isinstance(value, tuple) else [value]))
    if not found or len(set(found)) < len(found):
        raise Refusal(f"axes {value} must be one or more, and all different")
    return found


def reduced(shape: Shape, over: Sequence[int], keepdims: bool) -> Shape:
    kept = (
        1 if n in over else length for n, length in enumerate(shape) if keepdims or n not in over
    )
    return tuple(kept)


def lengths(value: Any) -> Shape:
    shape = value if isinstance(value, tuple) else (value,)
    if not all(type(length) is int and length > 0 for length in shape):
        raise Refusal(f"{value} is not a shape; write whole numbers above 0")
    return shape


def reshaped(shape: Shape, wanted: Any) -> Shape:
    size, target = math.prod(shape), wanted if isinstance(wanted, tuple) else (wanted,)
    if target.count(-1) == 1:
        rest = math.prod(lengths(tuple(n for n in target if n != -1)))
        target = tuple(max(size // rest, 1) if n == -1 else n for n in target)
    if math.prod(lengths(target)) != size:
        raise Refusal(f"shape {shape} cannot be reshaped to {wanted}")
    return target


def joined(shapes: Sequence[Shape], along: int) -> Shape:
    if len({(len(s), s[:along], s[along + 1 :]) for s in shapes}) > 1:
        raise Refusal(f"shapes {', '.join(map(str, shapes))} differ on an axis other than {along}")
    first = shapes[0]
    return (*first[:along], sum(shape[along] for shape in shapes), *first[along + 1 :])


def stacked(shapes: Sequence[Shape], along: int) -> Shape:
    if len(set(shapes)) > 1:
        raise Refusal(f"shapes {', '.join(map(str, dict.fromkeys(shapes)))} differ")
    return (*shapes[0][:along], len(shapes), *shapes[0][along:])


def product(a: Shape, b: Shape) -> Shape:
    if not (1 <= len(a) <= 2 and 1 <= len(b) <= 2):
        raise Refusal(f"it takes vectors and matrices, not shapes {a} and {b}; vmap makes batches")
    if a[-1] != b[0]:
        raise Refusal(f"shapes {a} and {b} do not line up: {a[-1]} is not {b[0]}")
    return a[:-1] + b[1:]


def matrix(shape: Shape) -> Shape:
    if len(shape) != 2:
        raise Refusal(f"it takes a matrix, not shape {shape}")
    return shape


def square(shape: Shape) -> Shape:
    if matrix(shape)[0] != shape[1]:
        raise Refusal(f"it takes a square matrix, not shape {shape}")
    return shape


def slices(index: Sequence[int | range]) -> tuple[int | slice, ...]:
    """A resolved index, as NumPy subscripts."""
    return tuple(
        part
        if isinstance(part, int)
        else slice(part.start, None if part.stop < 0 else part.stop, part.step)
        for part in index
    )


def indexed(index: Sequence[int | range]) -> Shape:
    return tuple(len(part) for part in index if isinstance(part, range))
