"""Write out the calls that are made to a target, one of each form."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...checker.errors import first_line
from ..excerpts import arrays
from ..excerpts.spelling import Speller, Unspellable
from .hoisting import Hoister, Making
from .public import Target
from .variations import narrowest

_MOST_CALLS, _MOST_NUMBERS, _MOST_MAKINGS = 24, 30_000, 5000
# Calls of one kind differ only in their lengths and integers.
_MOST_OF_A_KIND = 3
# In one example or test, a function's later calls seldom differ from its first few.
_MOST_TRIES = 6

Send = Callable[..., None]
Spell = Callable[[Hoister], str]


class Enough(BaseException):
    """Ends a test that has nothing more to show."""


class Recorder:
    """It sends each `call` whose form is new, and the reason for a function that is `unusable`."""

    def __init__(self, target: Target, send: Send) -> None:
        self.target, self._dialect, self.send = target, target.dialect, send
        self.names = {id(item): name for name, item in target.public.items()}
        self._makings: dict[int, Making] = {}
        # By function: the kind of each form.
        self._forms: dict[str, dict[str, str]] = defaultdict(dict)
        self._tries, self._told = Counter[str](), set[str]()
        self.count, self._is_busy = 0, False
        self.begin()

    def begin(self, patience: float = math.inf) -> None:
        """Before each example or test. It is ended after `patience` calls with nothing new."""
        self._tries.clear()
        self.depth, self._idle, self._patience = 0, 0, patience

    def remember(self, making: Making) -> None:
        self._makings.setdefault(id(making.result), making)
        if len(self._makings) > _MOST_MAKINGS:
            del self._makings[next(iter(self._makings))]

    def observe(
        self, name: str, spell: Spell, run: Callable[[], Any], only_marked: bool = False
    ) -> Any:
        """Make the call, and record it if it returns. `only_marked` goes by `requires_grad`."""
        if self._is_busy:
            return run()
        self._idle += not self.depth
        if self._idle > self._patience:
            raise Enough
        is_wanted = not (self.depth and self.target.is_framework)
        self._tries[name] += is_wanted
        is_wanted &= self._tries[name] <= _MOST_TRIES and len(self._forms[name]) < _MOST_CALLS
        finish = self._unseen(name, self._prepare, name, spell, only_marked) if is_wanted else None
        self.depth += 1
        try:
            result = run()
        finally:
            self.depth -= 1
        if finish:
            self._unseen(name, finish)
        return result

    def _unseen(self, name: str, work: Callable[..., Any], *given: Any) -> Any:
        """The recorder's own calls are not recorded, and its failure is not the test's."""
        was_busy, self._is_busy = self._is_busy, True
        try:
            return work(*given)
        except Exception as error:
            self._unusable(name, f"adbench could not record it: {first_line(error)}")
            return None
        finally:
            self._is_busy = was_busy

    def _prepare(self, name: str, spell: Spell, only_marked: bool) -> Callable[[], None] | None:
        hoister = Hoister(self.target.package, self.names, self._makings)
        try:
            expression = spell(hoister)
        except Unspellable as error:
            self._unusable(name, f"it was given what cannot be written out ({error})")
            return None
        hoister.shorten()
        if not self._dialect.marks_results:
            expression = _with_floats(expression, hoister.data)
        data = arrays.copied(hoister.data)
        wrt = [key for key, x in hoister.data.items() if arrays.is_floats(x) and 0 not in x.shape]
        wrt = [key for key in wrt if not only_marked or hoister.data[key].requires_grad]
        wrt = [key for key in wrt if key not in hoister.first_weights]
        wrt += hoister.opaque
        form = repr([hoister.definitions, expression, [(x.shape, x.dtype) for x in data.values()]])
        if not wrt or arrays.count_of(data) > _MOST_NUMBERS:
            self._unusable(name, "its arrays were too large" if wrt else "it was given no floats")
            return None
        kind, forms = re.sub(r"(?<![\w.])\d+(?![\w.])", "N", form), self._forms[name]
        if form in forms or [*forms.values()].count(kind) >= _MOST_OF_A_KIND:
            return None
        call = {"function": name, "kind": kind, "expression": expression, "wrt": wrt}

        def send(known: dict[str, Any]) -> None:
            if form not in forms:
                forms[form] = kind
                self._unseen(name, self._send_call, call, hoister, known)

        self._idle, self.count = 0, self.count + 1
        return lambda: arrays.when_known(data, send)

    def _send_call(self, call: dict[str, Any], hoister: Hoister, data: Mapping[str, Any]) -> None:
        speller, data = Speller(), {key: self._dialect.native(x) for key, x in data.items()}
        call |= {
            "data": {key: speller(x) for key, x in data.items()} | hoister.opaque,
            "types": (types := {k: arrays.type_name(x) for k, x in data.items()}),
            "dtype": narrowest(types.values()),
            "definitions": hoister.definitions,
            "switches": self._dialect.switches,
        }
        self.send(call={**call, "imports": sorted(hoister.imports | speller.imports)})

    def _unusable(self, name: str, reason: str) -> None:
        if name not in self._told:
            self._told.add(name)
            self.send(unusable=name, reason=reason)


def _with_floats(expression: str, data: dict[str, Any]) -> str:
    """Examples often pass integers or a plain number, where floats would do as well."""
    if any(map(arrays.is_floats, data.values())):
        return expression
    if whole := [key for key, x in data.items() if "int" in str(x.dtype)]:
        data[whole[0]] = data[whole[0]] * 1.0
    elif number := re.fullmatch(r"([\w.]+\()(-?[\d.]+)([,)].*)", expression):
        data["x"] = np.array(float(number[2]))
        return f"{number[1]}x{number[3]}"
    return expression
