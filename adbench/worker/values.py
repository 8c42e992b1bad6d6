"""A result as the host compares it: a shape, and doubles in row-major order."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .exceptions import Unfit
from .finite import NOT_DATA, fields_of


def numbers(result: Any) -> dict[str, Any]:
    """Parts of one shape are stacked, and others are flattened and joined."""
    import numpy as np

    if isinstance(result, (list, tuple)):
        return _joined([numbers(part) for part in result])
    array = np.asarray(result)
    if not isinstance(result, int) and not np.can_cast(array.dtype, np.longdouble, "same_kind"):
        remedy = "must be a table of that form" if _named(result) else "needs real numbers"
        raise Unfit(f"`run` returned {result!r:.60}; `expected` {remedy}")
    return {"shape": list(array.shape), "data": array.astype(np.float64).ravel().tolist()}


def tree(result: Any) -> dict[str, Any]:
    """As `numbers`, with the form of its `parts` by name or position. Names are in order."""
    named = _named(result)
    if named is None and not isinstance(result, (list, tuple)):
        return numbers(result)
    items = enumerate(result) if named is None else sorted(named.items())
    parts = {str(key): tree(part) for key, part in items if not _is_setting(part)}
    parts = {key: part for key, part in parts.items() if part.get("parts") != {}}
    forms = {key: {k: v for k, v in part.items() if k != "data"} for key, part in parts.items()}
    return {**_joined(list(parts.values())), "parts": forms}


def _joined(parts: list[dict[str, Any]]) -> dict[str, Any]:
    data = [number for part in parts for number in part["data"]]
    shapes = {tuple(part["shape"]) for part in parts}
    return {"shape": [len(parts), *shapes.pop()] if len(shapes) == 1 else [len(data)], "data": data}


def _is_setting(item: Any) -> bool:
    """None, a text or a function, such as a module's activation."""
    is_function = callable(item) and hasattr(item, "__name__")
    return is_function or (isinstance(item, NOT_DATA) and not isinstance(item, int))


def _named(item: Any) -> dict[str, Any] | None:
    """The parts of a dictionary, a named tuple, a module or another object."""
    if isinstance(item, Mapping):
        return {str(key): part for key, part in item.items()}
    if isinstance(item, tuple) and hasattr(item, "_fields"):
        return dict(zip(item._fields, item))
    if isinstance(item, (list, tuple)) or hasattr(item, "__array__"):
        return None
    return {name: getattr(item, name, None) for name in fields_of(item)} or None
