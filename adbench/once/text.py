"""Expressions as text, with only the brackets that they need."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from adbench.once.program import Shape

LOGIC, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(7)


@dataclass(frozen=True)
class Text:
    """The code for a value of this shape. `binding` is how tightly it holds together."""

    code: str
    shape: Shape = ()
    binding: int = ATOM

    def __str__(self) -> str:
        return self.code

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def atom(self) -> str:
        return self.above(POWER)

    def above(self, binding: int) -> str:
        return self.code if self.binding > binding else f"({self.code})"


def infix(left: Text, symbol: str, right: Text, binding: int) -> str:
    """Brackets go wherever Python and Julia might disagree, as they do on `a & b < c`."""
    if binding in (SUM, PRODUCT):
        return f"{left.above(binding - 1)} {symbol} {right.above(binding)}"
    floor = COMPARISON if binding == COMPARISON else POWER
    return f"{left.above(floor)} {symbol} {right.above(floor)}"


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def tuple_of(items: Iterable[object]) -> str:
    listed = list(items)
    return f"({commas(listed)}{',' * (len(listed) == 1)})"


def users(name: str) -> str:
    """Marks a name that the case chose, for `settle_names`."""
    return f"\x01{name}\x02"


def settle_names(code: str, keywords: Iterable[str]) -> str:
    """Keep each of the case's names, unless the language or the code around it has a use for it."""
    marked = re.compile("\x01(\\w+)\x02")
    chosen = dict.fromkeys(marked.findall(code))
    taken = {*keywords, *re.findall(r"(?<![\w.])[A-Za-z_]\w*", marked.sub(" ", code))}
    settled = {}
    for name in chosen:
        free = name if name.strip("_") else "unused"
        while free in taken or (free != name and free in chosen):
            free += "_"
        taken.add(free)
        settled[name] = free
    return marked.sub(lambda match: settled[match[1]], code)
