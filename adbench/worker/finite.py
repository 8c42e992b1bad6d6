"""Look for NaN and Inf in a result of any structure."""

from __future__ import annotations

import cmath
import contextlib
import types
from collections.abc import Iterable, Mapping
from typing import Any

NOT_DATA = (str, bytes, int, type(None), type, types.ModuleType, types.FunctionType)


def first_nonfinite(result: object) -> dict[str, str] | None:
    """The first such `value`, and its `place`, as in `[0]['w'][2, 1]`."""
    # The objects are kept, since the id of one that has been freed can be used again.
    seen: dict[int, object] = {}
    stack = [("", result)]
    while stack:
        place, item = stack.pop()
        if isinstance(item, NOT_DATA) or id(item) in seen:
            continue
        seen[id(item)] = item
        if isinstance(item, (float, complex)):
            if not cmath.isfinite(item):
                return {"value": str(item), "place": place}
        elif (array := _as_array(item)) is None:
            stack += reversed([(place + step, part) for step, part in _parts(item)])
        elif found := _in_array(array):
            return {"value": found[0], "place": place + found[1]}
    return None


def _as_array(item: Any) -> Any:
    """None for anything else, and for arrays that NumPy cannot hold, such as sparse ones."""
    if not hasattr(type(item), "__array__"):
        return None
    import numpy as np

    with contextlib.suppress(Exception):
        if hasattr(item, "detach"):
            item = item.detach().cpu()
            item = item.double() if item.is_floating_point() else item
        array = np.asarray(item)
        if array.dtype != object:
            return array
    return None


def _in_array(array: Any) -> tuple[str, str] | None:
    import numpy as np

    if array.dtype.kind not in "fcV" or array.dtype.names:
        return None
    try:
        finite = np.isfinite(array)
    except TypeError:
        return None
    if finite.all():
        return None
    index = [int(n) for n in np.unravel_index(finite.argmin(), finite.shape)]
    return str(array[tuple(index)]), str(index) if index else ""


def _parts(item: Any) -> Iterable[tuple[str, object]]:
    if isinstance(item, Mapping):
        return ((f"[{key!r}]", value) for key, value in item.items())
    if isinstance(item, (list, tuple, set, frozenset)):
        return ((f"[{n}]", value) for n, value in enumerate(item))
    return ((f".{name}", getattr(item, name, None)) for name in fields_of(item))


def fields_of(item: Any) -> list[str]:
    """The names of an object's public parts."""
    if fields := getattr(type(item), "__dataclass_fields__", None):
        # A static field is a setting, such as a bound of infinity, and no part of the result.
        return [
            name
            for name, field in fields.items()
            if not field.metadata.get("static") and field.metadata.get("pytree_node", True)
        ]
    names = [*getattr(item, "__dict__", ()), *getattr(type(item), "__slots__", ())]
    return [name for name in names if not name.startswith("_")]
