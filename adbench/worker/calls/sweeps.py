"""Screen one program at every awkward input, and hand its suspects to the checker."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

from ...checker.errors import FunctionRaised, Uncheckable
from ...checker.placing import REBUILDING
from ...checker.subject import REVERSE, Vector
from .accusing import Excused, accusation
from .alarms import Alarms
from .points import EVERY, RECORDED, other_constants, points
from .programs import Data, NotOffered, Program, is_refusal
from .screening import Screen
from .variations import is_half

# How many suspects of one sweep get a whole check, and how many of those may be findings.
_MOST_SUSPECTS, _MOST_FINDINGS = 4, 2
# The first inputs are as recorded, and moved a little.
_ORDINARY = 2
_ALL_EXCUSED = "its derivative is not meant to be its slope, so only NaNs were looked for"


class Sweep:
    def __init__(self, program: Program, ways: Sequence[str], alarms: Alarms, seed: int) -> None:
        self._program, self._ways, self._alarms, self._seed = program, {*ways}, alarms, seed
        self._order = 2 if "second" in ways else 1
        self.checks = self._suspects = self._findings = 0
        # By these arguments, only a derivative that is not finite or raises is suspect.
        self._excused: set[str] = set()
        self._form: Program | None = None

    def run(self, wrt: Sequence[str]) -> str:
        """Why it could not be checked by these arguments, if so."""
        reason = self._run(wrt)
        if self._form:
            # It reads one triangle of a matrix, so it is swept again among such matrices.
            form = Program(self._form.call, self._form.adapter, self._program.setting)
            again = Sweep(form, [*self._ways], self._alarms, self._seed)
            reason, self._form = again._run(wrt), None
            self.checks += again.checks
        return reason

    def _run(self, wrt: Sequence[str]) -> str:
        program = self._program
        is_layout = program.setting in program.dialect.layouts
        inputs = points(program.function, program.data, wrt)
        try:
            self._sweep(islice(inputs, _ORDINARY if is_layout else None), wrt)
        except (FunctionRaised, NotOffered, Uncheckable) as error:
            return str(error)
        for changed in other_constants(program.data) if not program.setting else ():
            with suppress(FunctionRaised, NotOffered, Uncheckable):
                self._sweep(iter([changed]), wrt)
        return _ALL_EXCUSED if self._excused >= {*wrt} else ""

    def _sweep(self, inputs: Iterator[tuple[str, Data]], wrt: Sequence[str]) -> None:
        screens: list[Screen] = []
        for words, data in inputs:
            if self._suspects >= _MOST_SUSPECTS or self._findings >= _MOST_FINDINGS:
                return
            self._alarms.trying(self._program, data, words, wrt, self._order)
            screens = screens or self._screens(data, wrt)
            point = screens[0].point_of(data)
            try:
                while name := self._suspect(screens, point):
                    rest = [x for x in wrt if x == name or x not in self._excused]
                    # Where all arrays are special, a kink may show only as they move together.
                    is_alone = len(rest) > 1 and not words.startswith(EVERY)
                    if not self._is_excused(data, words, [[name], rest] if is_alone else [rest]):
                        break
            except FunctionRaised as error:
                if not is_refusal(error.__cause__) and screens[0].has_value(point):
                    self._is_excused(data, words, [wrt])
                if words == RECORDED:
                    raise
                continue
            self.checks += 1

    def _screens(self, data: Data, wrt: Sequence[str]) -> list[Screen]:
        """One for each order."""
        first = Screen(self._program.subject(data, wrt), self._seed)
        point = first.subject.point
        is_wide = self._program.call["dtype"] == "float64"
        if first.subject.is_rough and not (first.subject.has_solver or is_wide):
            raise NotOffered("in float64 it still rounds to a narrower type")
        if "forward" in self._ways and isinstance(
            why := first.subject.forward(point, first.direction(point, [0])), str
        ):
            self._alarms.send(refused=self._program.function, way="forward", reason=why)
            self._ways.remove("forward")
        if self._order == 1:
            return [first]
        return [
            first,
            Screen(first.subject.second_order(first.direction(point, range(len(point))))),
        ]

    def _suspect(self, screens: Sequence[Screen], point: Vector) -> str | None:
        """The name of an argument."""
        subject = screens[-1].subject
        # One compilation costs less than one for each operation.
        mode = REVERSE if "uncompiled" in self._ways else subject.modes[-1]
        names = [*map(_argument_of, subject.names)]
        # Half types round too much for a quick comparison.
        skipped = names if is_half(self._program.call) else self._excused
        compared = [leaf for leaf, name in enumerate(names) if name not in skipped]
        leaf = screens[-1].suspect(point, mode, compared, forward="forward" in self._ways)
        if self._order == 1 and not self.checks and len(subject.unreached) == len(point):
            # Only a tensor that is built anew from others is taken for a slip.
            is_slip = any(cut.operation in REBUILDING for cut in subject.cuts.values())
            if not is_slip:
                raise NotOffered("its result has no gradient")
        if leaf is None:
            return None
        is_smooth = self._order == 1 or screens[0].has_derivative(point, range(len(point)))
        return names[leaf] if is_smooth else None

    def _is_excused(self, data: Data, words: str, choices: Sequence[Sequence[str]]) -> bool:
        """Report the plainest form that fails. True if another argument is excused in its place."""
        program = self._program
        plain = [Program(program.call, program.adapter)] if program.setting else []
        for form, wrt in product([*plain, program], choices):
            self._alarms.extend()
            try:
                found = accusation(
                    form, data, wrt, self._order, is_degenerate=words.startswith(EVERY)
                )
            except Excused as excuse:
                self._form = self._form or excuse.form
                if new := ({*map(_argument_of, excuse.leaves)} or {*wrt}) - self._excused:
                    self._excused |= new
                    return True
                break
            if found:
                self._findings += 1
                self._alarms.report(data, words, found)
                break
        self._suspects += 1
        return False


def _argument_of(leaf: str) -> str:
    return re.split(r"[.\[]", leaf)[0]
