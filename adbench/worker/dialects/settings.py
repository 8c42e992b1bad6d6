"""The ways in which a call is made, beside the plain one. Each is code around `call(...)`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

PLAIN, OVER_INTEGERS = "", "under vmap over its integers"
_WHOLE = "int32", "int64"


class Form(NamedTuple):
    """What `loss` returns, and the lines that must come before it."""

    expression: str
    lines: Sequence[str] = ()
    # The code of each argument that it changes, and whether that makes numbers equal.
    changes: Mapping[str, str] = {}
    ties: bool = False


# Of the data and the names of its floats. None if the setting does not apply.
Setting = Callable[[Mapping[str, Any], Sequence[str]], "Form | None"]
Choice = Callable[[list[str], list[str]], list[str]]


def each(
    template: str, rank: int, applies: Callable[[Any], bool] = lambda _: True, *, ties: bool = False
) -> Setting:
    """The template goes around each float array of at least this rank that it applies to."""

    def form(data: Mapping[str, Any], floats: Sequence[str]) -> Form | None:
        chosen = {
            name: template.format(name)
            for name in floats
            if getattr(data[name], "ndim", 0) >= rank and applies(data[name])
        }
        given = ", ".join(chosen.get(name, name) for name in data)
        return Form(f"call({given})", (), chosen, ties) if chosen else None

    return form


def around(call: str, *lines: str) -> Setting:
    return lambda data, _: Form(call.format(", ".join(data)), lines)


def mapped(vmap: str, stack: str, choose: Choice = lambda floats, _: floats) -> Setting:
    """`choose` is given the names of the float arrays and of the integer arrays."""

    def form(data: Mapping[str, Any], floats: Sequence[str]) -> Form | None:
        whole = [name for name, x in data.items() if str(getattr(x, "dtype", "")).endswith(_WHOLE)]
        batched = choose([name for name in floats if hasattr(data[name], "shape")], whole)
        axes = tuple(0 if name in batched else None for name in data)
        given = (f"{stack}([{x}, {x}])" if x in batched else x for x in data)
        return Form(f"{vmap}(call, {axes})({', '.join(given)})") if batched else None

    return form


def partly_mapped(vmap: str, stack: str) -> dict[str, Setting]:
    """A batching rule has a branch for each way in which only some arguments are batched."""
    choices: dict[str, Choice] = {
        "under vmap over its first array": lambda floats, _: floats[:-1][:1],
        "under vmap over its last array": lambda floats, _: floats[1:][-1:],
        OVER_INTEGERS: lambda _, whole: whole,
    }
    return {words: mapped(vmap, stack, choose) for words, choose in choices.items()}


def twice(data: Mapping[str, Any], floats: Sequence[str]) -> Form | None:
    kinds = {x: (data[x].shape, data[x].dtype) for x in floats if hasattr(data[x], "shape")}
    firsts = {name: next(x for x in kinds if kinds[x] == kinds[name]) for name in kinds}
    changes = {name: first for name, first in firsts.items() if name != first}
    given = ", ".join(changes.get(name, name) for name in data)
    return Form(f"call({given})", changes=changes, ties=True) if changes else None


def _is_unit(x: Any) -> bool:
    """Such as a quaternion, whose functions may be smooth only along the sphere."""
    return x.shape[-1] > 1 and bool((abs((x * x).sum(-1) - 1) < 1e-3).all())


ON_THE_SPHERE = each("{0} / ({0} * {0}).sum(-1)[..., None] ** 0.5", 1, _is_unit)
