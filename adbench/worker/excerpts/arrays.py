"""The arrays in a value, whichever framework they are of."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import dialects


def is_array(item: Any) -> bool:
    """One that is being traced counts too."""
    return dialects.of(item) is not None


def dialect_of(array: Any) -> dialects.Dialect:
    dialect = dialects.of(array)
    assert dialect
    return dialect


def type_name(array: Any) -> str:
    """Such as "float32", with no framework's prefix."""
    return str(array.dtype).rpartition(".")[2]


def is_floats(item: Any) -> bool:
    return is_array(item) and any(kind in str(item.dtype) for kind in ("float", "complex"))


def has_floats(value: Any) -> bool:
    return type(value) is float or any(map(is_floats, arrays_in(value)))


def is_key(item: Any) -> bool:
    return is_array(item) and str(item.dtype).startswith("key")


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """With each array in its lists, tuples and dicts changed."""
    if is_array(value):
        return change(value)
    if type(value) is dict:
        return {key: mapped(change, item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(mapped(change, item) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(mapped(change, item) for item in value)
    return value


def arrays_in(value: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, value)
    return found


def with_arrays(value: Any, arrays: list[Any]) -> Any:
    rest = iter(arrays)
    return mapped(lambda _: next(rest), value)


def count_of(value: Any) -> int:
    return sum(int(np.prod(array.shape)) for array in arrays_in(value))


def numbers_of(array: Any) -> Any:
    return dialect_of(array).numbers_of(array)


def like(array: Any, numbers: Any) -> Any:
    """A new array of the same framework and type."""
    return dialect_of(array).made_like(array, numbers)


def copied(value: Any) -> Any:
    """So that no later write reaches it."""
    return mapped(lambda x: dialect_of(x).copied(x), value)


def when_known(value: Any, take: Callable[[Any], None]) -> None:
    """Hands on the value with plain arrays, each time that those under a transform are computed."""
    arrays = arrays_in(value)
    # NumPy's dialect is the first.
    dialect = max(
        map(dialect_of, arrays), key=dialects.loaded().index, default=dialects.loaded()[0]
    )
    dialect.when_known(arrays, lambda known: take(with_arrays(value, known)))
