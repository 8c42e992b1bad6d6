"""Other calls that are made from a recorded one, by changing its code."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..dialects import Dialect

Call = Mapping[str, Any]

_INTEGERS = re.compile(r"[(\[]?(-?\d+,? ?)+[)\]]?")
_MOST_INTEGERS = 3
_REAL_PARTS = {"complex64": "float32", "complex128": "float64"}


def narrowest(types: Iterable[str]) -> str:
    """Of the types of floats among these, or of their real parts."""
    kinds = {_REAL_PARTS.get(kind, kind) for kind in types}
    return next((x for x in ("bfloat16", "float16", "float32", "float64") if x in kinds), "float32")


def is_half(call: Call) -> bool:
    return call["dtype"] in ("float16", "bfloat16")


def retyped(call: Call, dtype: str, dialect: Dialect) -> Call:
    """With its real arrays in this type."""
    changed = {n for n, kind in call["types"].items() if "float" in kind and kind != dtype}
    cast, types = dialect.cast.format(dtype), {**call["types"], **dict.fromkeys(changed, dtype)}
    return {
        **call,
        "data": {name: text + cast * (name in changed) for name, text in call["data"].items()},
        "types": types,
        "dtype": narrowest(types.values()),
        "switches": {**call["switches"], **(dialect.wide_switches if dtype == "float64" else {})},
        "imports": [*call["imports"], dialect.statement],
    }


def with_integer_arrays(call: Call, dialect: Dialect) -> Iterator[Call]:
    """Each with one argument that was written out as integers, such as a start, as an array."""
    tree, name = ast.parse(call["expression"], mode="eval"), "integers"
    if not isinstance(tree.body, ast.Call):
        return
    # A keyword is nearly always a setting, such as an axis.
    given = tree.body.args
    places = [n for n, x in enumerate(given) if _INTEGERS.fullmatch(ast.unparse(x))]
    for place in places[:_MOST_INTEGERS]:
        literal, given[place] = given[place], ast.Name(name)
        yield {
            **call,
            "expression": ast.unparse(tree),
            "data": {**call["data"], name: f"{dialect.maker}({ast.unparse(literal)})"},
            "imports": [*call["imports"], dialect.statement],
        }
        given[place] = literal
