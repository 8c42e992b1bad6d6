"""Write a call as an expression, whose arrays are taken out and given names."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...checker.call import Call
from .. import dialects
from ..excerpts.spelling import Speller, Unspellable

_MOST_NUMBERS, _LONG = 4096, 16
_MOST_ARRAYS = 24
_TAKEN = {"loss", "inputs", "call", "module", "self"}


class Making(NamedTuple):
    """The call that made an object."""

    result: Any
    name: str
    maker: Callable[..., Any]
    given: Sequence[Any]
    named: Mapping[str, Any]


class Hoister(Speller):
    """`names` and `makings` are by the ids of the target's functions, and of what they made."""

    def __init__(self, own: str, names: Mapping[int, str], makings: Mapping[int, Making]) -> None:
        super().__init__(own)
        self._names, self._makings, self._hint = names, makings, "x"
        self.data: dict[str, Any] = {}
        # By name, the code for arguments that are not written out.
        self.opaque: dict[str, str] = {}
        self.definitions: list[str] = []
        # The arrays that a layer with weights was made from. Its gradient goes to the weights.
        self.first_weights: set[str] = set()

    def public(self, name: str) -> str:
        self.imports.add(f"import {name.rpartition('.')[0]}")
        return name

    def applied(
        self, text: str, function: Any, given: Sequence[Any], named: Mapping[str, Any]
    ) -> str:
        """Its arrays are named for the function's parameters."""
        names, values = Call(function, given, named).names, [*given, *named.values()]
        texts = list(map(self.argument, names, values))
        keywords = map("{}={}".format, named, texts[len(given) :])
        return f"{text}({', '.join([*texts[: len(given)], *keywords])})"

    def argument(self, name: str, value: Any, otherwise: str = "") -> str:
        """`otherwise` is code that gives the value, for one that cannot be written out."""
        self._hint, before = name if name.isidentifier() else "x", dict(self.data)
        try:
            return self(value)
        except Unspellable:
            if not otherwise:
                raise
        self.data = before
        self.opaque[name := self._new_name()] = otherwise
        return name

    def receiver(self, item: Any) -> str:
        """An object with no arrays of its own is made once, outside the checked function."""
        count, text = len(self.data), self(item)
        if len(self.data) > count or not text.endswith(")"):
            return text
        before = {x.statement: x.remade(item)[0] for x in dialects.loaded()}
        self.imports |= {statement for statement, lines in before.items() if lines}
        seed = [line for lines in before.values() for line in lines]
        self.definitions.append("\n".join([*seed, f"module = {text}"]))
        return "module"

    def shorten(self) -> None:
        """If one array is large, the long axes of all are cut, so that they still fit together."""
        if any(np.prod(x.shape) > _MOST_NUMBERS for x in self.data.values()):
            self.data = {name: x[(slice(_LONG),) * x.ndim] for name, x in self.data.items()}

    def _new_name(self) -> str:
        name = self._hint + "_" * (
            self._hint
            in (*_TAKEN, self._own, *(n for x in dialects.loaded() for n in x.usual_names))
        )
        names = (name, *(f"{name}{n}" for n in range(2, _MOST_ARRAYS)))
        if len(self.data) >= _MOST_ARRAYS - 1:
            raise Unspellable("too many arrays")
        return next(x for x in names if x not in self.data)

    def _array(self, array: Any) -> str:
        self.data[name := self._new_name()] = array
        return name

    def _object(self, value: Any) -> str:
        if id(value) in self._names:
            return self.public(self._names[id(value)])
        if making := self._makings.get(id(value)):
            before = {*self.data}
            text = self.applied(self.public(making.name), *making[2:])
            if any(dialect.has_weights(value) for dialect in dialects.loaded()):
                self.first_weights |= self.data.keys() - before
            return text + "".join(dialect.remade(value)[1] for dialect in dialects.loaded())
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            # Such as a module that a transform has rebuilt, with tracers in it.
            wanted = inspect.signature(type(value)).parameters
            if all(hasattr(value, name) for name in wanted):
                fields = {name: getattr(value, name) for name in wanted}
                return self.applied(self(type(value)), type(value), (), fields)
        return super()._object(value)
