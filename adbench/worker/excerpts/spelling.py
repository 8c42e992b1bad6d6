"""Write values as Python source, and collect the imports that the source needs."""

from __future__ import annotations

import enum
import functools
import inspect
import re
import sys
import types
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from ...checker.frames import is_users
from .. import dialects
from . import arrays

_WIDTH = 100


class Unspellable(Exception):
    """No source text is known that would make this value again."""


class Speller:
    """`own` is a package whose names count as importable, though it may be a checkout."""

    def __init__(self, own: str = "") -> None:
        self.imports: set[str] = set()
        self._own = own

    def __call__(self, value: Any) -> str:
        if isinstance(value, enum.Enum):
            return f"{self(type(value))}.{value.name}"
        if isinstance(value, np.generic):
            return self(value.item())
        if type(value) in (float, complex):
            return self._with_specials(repr(value))
        if value is None or value is ... or type(value) in (bool, int, str, bytes, slice, range):
            return repr(value)
        if arrays.is_array(value):
            return self._array(value)
        if isinstance(value, tuple) and hasattr(value, "_make"):
            return self.call(self(type(value)), (), value._asdict())  # type: ignore[attr-defined]
        if isinstance(value, tuple):
            return f"({', '.join(map(self, value))}{',' * (len(value) == 1)})"
        if type(value) in (set, frozenset):
            return f"{type(value).__name__}({self(list(value))})"
        if type(value) is list:
            return f"[{', '.join(map(self, value))}]"
        if type(value) is dict:
            return f"{{{', '.join(f'{self(k)}: {self(v)}' for k, v in value.items())}}}"
        return self._object(value)

    def call(self, function: str, given: Iterable[Any], named: Mapping[str, Any]) -> str:
        parts = [*map(self, given), *(f"{key}={self(item)}" for key, item in named.items())]
        return f"{function}({', '.join(parts)})"

    def _object(self, value: Any) -> str:
        kind = type(value)
        if isinstance(value, np.dtype):
            return repr(value.name)
        if kind is functools.partial:
            return self.call(self(kind), [value.func, *value.args], value.keywords)
        if special := self._special(value):
            return special
        module, name = self.home_of(value)
        if module == "builtins":
            return name
        self.imports.add(f"import {module}")
        return f"{module}.{name}"

    def home_of(self, value: Any) -> tuple[str, str]:
        """The module with the shortest public name that has it, and its name there."""
        package = str(getattr(value, "__module__", None)).partition(".")[0]
        name, file = (
            getattr(value, "__name__", None),
            getattr(sys.modules.get(package), "__file__", ""),
        )
        if not isinstance(name, str) or (file and is_users(file) and package != self._own):
            raise Unspellable(type(value).__name__)
        names = name, name.partition("_")[2], name.lstrip("_")
        homes = [
            (module, known)
            for module, holder in list(sys.modules.items())
            if module.partition(".")[0] == package
            for known in names
            if inspect.getattr_static(holder, known, None) is value
        ]
        if not homes:
            raise Unspellable(name)
        return min(homes, key=lambda home: ("._" in home[0], len(home[0])))

    def import_as(self, name: str, value: Any) -> None:
        """Makes a module, or something in one, known by this name."""
        if isinstance(value, types.ModuleType):
            file = getattr(value, "__file__", None)
            if file and is_users(file):
                raise Unspellable(name)
            known, statement = value.__name__, f"import {value.__name__}"
        else:
            module, known = self.home_of(value)
            statement = f"from {module} import {known}"
        self.imports.add(statement if known == name else f"{statement} as {name}")

    def _array(self, array: Any) -> str:
        if special := self._special(array):
            return special
        dialect = arrays.dialect_of(array)
        dtype, numbers = arrays.type_name(array), dialect.numbers_of(array)
        maker, module, usual = dialect.maker, dialect.maker.partition(".")[0], dialect.usual_types
        self.imports.add(dialect.statement)
        option = f", dtype={module}.{dtype}"
        if not numbers.size or (numbers.size > 4 and not numbers.any()):
            return f"{module}.zeros({numbers.shape}{option * (dtype != usual[0])})"
        option *= dtype not in usual
        return f"{maker}({self._with_specials(_nested(numbers))}{option})"

    def _special(self, value: Any) -> str:
        for statement, text in filter(None, (x.spelled(value, self) for x in dialects.loaded())):
            self.imports.add(statement)
            return text
        return ""

    def _with_specials(self, text: str) -> str:
        if specials := sorted(set(re.findall(r"inf|nan", text))):
            self.imports |= {f"from math import {special}" for special in specials}
        return text

    def header(self) -> str:
        """The imports, and any setting that the numbers need."""
        needed, settings = zip(*(dialect.header() for dialect in dialects.loaded()))
        imports = "\n".join(sorted(self.imports.union(*needed), key=_import_order))
        return "\n\n".join([imports, *(line for lines in settings for line in lines)])


def check_file(speller: Speller, definitions: Iterable[str], texts: Mapping[str, str]) -> str:
    """The `definitions` include `loss`, and `texts` are the code of its arguments."""
    lines = [f"return {_tuple(texts.values())}"]
    if len(lines[0]) + 4 > _WIDTH:
        lines = [*(f"{name} = {text}" for name, text in texts.items()), f"return {_tuple(texts)}"]
    parts = [speller.header(), *definitions, "\n    ".join(["def inputs():", *lines])]
    return "\n\n".join(filter(None, parts)) + "\n"


def _tuple(items: Collection[str]) -> str:
    return f"({', '.join(items)},)" if len(items) == 1 else ", ".join(items)


def _nested(numbers: Any) -> str:
    """With the fewest digits that give each number back."""
    return f"[{', '.join(map(_nested, numbers))}]" if numbers.ndim else str(numbers[()])


def _import_order(statement: str) -> tuple[bool, str]:
    module = statement.split()[1]
    return module not in ("math", "functools"), module
