"""Tell the host of a failing call, as the code of a case with as little data as will do."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..excerpts import arrays
from ..excerpts.shrinking import shrunk
from .accusing import Accusation, Excused, accusation
from .domains import keeps_sizes
from .points import NEGATED
from .programs import Data, Program
from .recording import Send

_FEW, _SHRINKING_S = 16, 10


@dataclass
class Alarms:
    send: Send
    # Is told before the slower work of a whole check.
    extend: Callable[[], None]
    # Those of the findings so far.
    origins: set[str]
    # Whether to send each input before it is tried, so that the one that crashes is known.
    is_narrated: bool = False

    def trying(
        self, program: Program, data: Data, words: str, wrt: Sequence[str], order: int
    ) -> None:
        if self.is_narrated:
            # A crash on integers that the function may not take is no finding.
            is_valid = not words.endswith(NEGATED)
            self.send(trying=is_valid and _case(program, data, words, wrt, order))

    def report(self, data: Data, words: str, first: Accusation) -> None:
        program = first.program
        facts = {"outcome": first.found.outcome, "kind": first.found.kind}
        whose = {"origin": first.origin, "is_frameworks": first.is_frameworks}
        whose["is_pieced"] = any(place.is_pieced for place in first.found.places[:1])

        def send(data: Data) -> None:
            self.send(
                alarm={**_case(program, data, words, first.wrt, first.order), **facts, **whose}
            )

        def fails(smaller: Data) -> bool:
            if time.process_time() > deadline or not keeps_sizes(program, data, smaller):
                return False
            self.extend()
            with suppress(Excused):
                if found := accusation(program, smaller, first.wrt, first.order):
                    return (found.origin, found.found.kind) == (first.origin, first.found.kind)
            return False

        send(data)
        deadline, is_new = time.process_time() + _SHRINKING_S, first.origin not in self.origins
        self.origins.add(first.origin)
        for smaller in shrunk(data, fails) if is_new and arrays.count_of(data) > _FEW else ():
            send(smaller)


def _case(
    program: Program, data: Data, words: str, wrt: Sequence[str], order: int
) -> dict[str, Any]:
    facts = {"function": program.function, "setting": program.setting, "inputs": words}
    facts["dtype"] = program.call["dtype"]
    return {**facts, "wrt": [*wrt], "order": order, "code": program.text(data)}
