"""Try one recorded call at every awkward input, in one setting and mode."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from ...checker.errors import FunctionRaised, Uncheckable, first_line
from ...checker.placing import REBUILDING
from ...checker.subject import REVERSE, Vector
from .. import dialects
from ..dialects.settings import OVER_INTEGERS
from ..excerpts import arrays
from ..excerpts.shrinking import shrunk
from .accusing import Accusation, Excused, accusation
from .points import EVERY, NEGATED, RECORDED, other_constants, points
from .programs import Data, NotOffered, Program, is_refusal
from .recording import Send
from .screening import Screen
from .variations import Call, is_half, retyped, with_integer_arrays

# How many suspects of one trial get a whole check, and how many of those may be findings.
_MOST_SUSPECTS, _MOST_FINDINGS = 4, 2
_FEW, _SHRINKING_S = 16, 10
# The first inputs are as recorded, and moved a little.
_ORDINARY = 2


@dataclass
class Trial:
    """`ways` are among "forward", "second", "alone", "half" and "uncompiled"."""

    call: Call
    adapter: str
    setting: str
    ways: Sequence[str]
    # Those of the findings so far.
    origins: set[str]
    send: Send
    # Is told before the slower work of a whole check.
    extend: Callable[[], None]
    seed: int
    # Whether to send each input before it is tried, so that the one that crashes is known.
    is_narrated: bool = False
    checks: int = 0

    def run(self) -> None:
        call, dialect = self.call, dialects.named(self.adapter)
        if is_half(call) != ("half" in self.ways):
            call = retyped(call, "float16" if "half" in self.ways else "float32", dialect)
        others = with_integer_arrays(call, dialect) if self.setting == OVER_INTEGERS else ()
        function, way = call["function"], self.setting or " ".join(self.ways)
        reasons = [*map(self._run, [call, *others])]
        if self.checks and not all(reasons):
            self.send(checked=function, checks=self.checks)
        elif any(reasons):
            self.send(refused=function, way=way, reason=max(reasons))

    def _run(self, call: Call) -> str:
        """Why it could not be checked, unless it was, or the setting does not apply."""
        try:
            self._program = Program(call, self.adapter, self.setting)
        except NotOffered:
            return ""
        except Exception as error:
            return first_line(error)
        self._suspects = self._findings = 0
        # Half types round too much for a quick comparison.
        self._compares = not is_half(call)
        reason, floats = "", self._program.floats
        if "alone" not in self.ways:
            reason = self._try(floats)
        # Code that works on the bits of its numbers cannot be widened, but may take float64.
        wide = retyped(call, "float64", self._program.dialect)
        if "in float64" in reason and not is_half(call) and wide["data"] != call["data"]:
            return self._run(wide)
        # One argument that has no derivative makes the framework refuse them all.
        if len(floats) > 1 and (reason or "alone" in self.ways):
            reason = min(self._try([name]) for name in floats[:4])
        return reason

    def _try(self, wrt: Sequence[str]) -> str:
        """Why it could not be checked, if so."""
        recorded, is_layout = self._program.data, self.setting in self._program.dialect.layouts
        inputs = points(self._program.function, recorded, wrt)
        try:
            self._sweep(islice(inputs, _ORDINARY if is_layout else None), wrt)
        except (FunctionRaised, NotOffered, Uncheckable) as error:
            return str(error)
        for changed in other_constants(recorded) if not self.setting else ():
            with suppress(FunctionRaised, NotOffered, Uncheckable):
                self._sweep(iter([changed]), wrt)
        return ""

    def _sweep(self, inputs: Iterator[tuple[str, Data]], wrt: Sequence[str]) -> None:
        screen: Screen | None = None
        for words, data in inputs:
            if self._suspects >= _MOST_SUSPECTS or self._findings >= _MOST_FINDINGS:
                return
            if self.is_narrated:
                # A crash on integers that the function may not take is no finding.
                is_valid = not words.endswith(NEGATED)
                self.send(trying=is_valid and self._case(data, words, wrt, self._order))
            screen = screen or self._screen(data, wrt)
            point = screen.point_of(data)
            try:
                leaf = self._suspect(screen, point)
            except FunctionRaised as error:
                if not is_refusal(error.__cause__) and self._first.has_value(point):
                    self._judge(data, words, [wrt])
                if words == RECORDED:
                    raise
                continue
            self.checks += 1
            if leaf is not None:
                name = next(
                    x
                    for x in wrt
                    if screen.subject.names[leaf].partition(".")[0].partition("[")[0] == x
                )
                # Where all arrays are special, a kink may show only as they move together.
                is_alone = len(wrt) > 1 and not words.startswith(EVERY)
                self._judge(data, words, [*([[name]] if is_alone else []), wrt])

    @property
    def _order(self) -> int:
        return 2 if "second" in self.ways else 1

    def _screen(self, data: Data, wrt: Sequence[str]) -> Screen:
        self._first = first = Screen(self._program.subject(data, wrt), self.seed)
        point = first.subject.point
        is_wide = self._program.call["dtype"] == "float64"
        if first.subject.is_rough and not (first.subject.has_solver or is_wide):
            raise NotOffered("in float64 it still rounds to a narrower type")
        if "forward" in self.ways and isinstance(
            why := first.subject.forward(point, first.direction(point, [0])), str
        ):
            self.send(refused=self.call["function"], way="forward", reason=why)
            self.ways = [way for way in self.ways if way != "forward"]
        if self._order == 1:
            return first
        return Screen(first.subject.second_order(first.direction(point, range(len(point)))))

    def _suspect(self, screen: Screen, point: Vector) -> int | None:
        # One compilation costs less than one for each operation.
        mode = REVERSE if "uncompiled" in self.ways else screen.subject.modes[-1]
        leaf = screen.suspect(point, mode, forward="forward" in self.ways, compares=self._compares)
        subject = screen.subject
        if self._order == 1 and not self.checks and len(subject.unreached) == len(point):
            # Only a tensor that is built anew from others is taken for a slip.
            is_slip = any(cut.operation in REBUILDING for cut in subject.cuts.values())
            if not is_slip:
                raise NotOffered("its result has no gradient")
        is_smooth = (
            leaf is None
            or screen is self._first
            or self._first.has_derivative(point, range(len(point)))
        )
        return leaf if is_smooth else None

    def _judge(self, data: Data, words: str, choices: Sequence[Sequence[str]]) -> None:
        """The plainest form that fails is the one to report."""
        self._suspects += 1
        plain = [Program(self._program.call, self.adapter)] if self.setting else []
        for program, wrt in product([*plain, self._program], choices):
            self.extend()
            try:
                found = accusation(program, data, wrt, self._order)
            except Excused:
                self._compares = False
                return
            if found:
                self._report(program, data, words, found)
                return

    def _report(self, program: Program, data: Data, words: str, first: Accusation) -> None:
        def send(data: Data, found: Accusation) -> None:
            facts = {"outcome": found.found.outcome, "kind": found.found.kind}
            whose = {"origin": found.origin, "is_frameworks": found.is_frameworks}
            self.send(
                alarm={**self._case(data, words, found.wrt, found.order, program), **facts, **whose}
            )

        def fails(smaller: Data) -> bool:
            if time.process_time() > deadline:
                return False
            self.extend()
            with suppress(Excused):
                if found := accusation(program, smaller, first.wrt, first.order):
                    return (found.origin, found.found.kind) == (first.origin, first.found.kind)
            return False

        send(data, first)
        deadline, is_new = time.process_time() + _SHRINKING_S, first.origin not in self.origins
        self.origins.add(first.origin)
        self._findings += 1
        for smaller in shrunk(data, fails) if is_new and arrays.count_of(data) > _FEW else ():
            send(smaller, first)

    def _case(
        self, data: Data, words: str, wrt: Sequence[str], order: int, program: Program | None = None
    ) -> dict[str, Any]:
        program = program or self._program
        facts = {"function": program.function, "setting": program.setting, "inputs": words}
        facts["dtype"] = program.call["dtype"]
        return {**facts, "wrt": [*wrt], "order": order, "code": program.text(data)}
