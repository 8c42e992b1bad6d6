"""Try one recorded call in one setting and mode, and say whether it could be checked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...checker.errors import first_line
from .. import dialects
from ..dialects.settings import OVER_INTEGERS
from .alarms import Alarms
from .programs import NotOffered, Program
from .sweeps import Sweep
from .variations import Call, is_half, retyped, with_integer_arrays


@dataclass
class Trial:
    """`ways` are among "forward", "second", "alone", "half" and "uncompiled"."""

    call: Call
    adapter: str
    setting: str
    ways: Sequence[str]
    alarms: Alarms
    seed: int
    checks: int = 0

    def run(self) -> None:
        call, dialect = self.call, dialects.named(self.adapter)
        if is_half(call) != ("half" in self.ways):
            call = retyped(call, "float16" if "half" in self.ways else "float32", dialect)
        others = with_integer_arrays(call, dialect) if self.setting == OVER_INTEGERS else ()
        function, way = call["function"], self.setting or " ".join(self.ways)
        reasons = [*map(self._run, [call, *others])]
        if self.checks and not all(reasons):
            self.alarms.send(checked=function, checks=self.checks)
        elif any(reasons):
            self.alarms.send(refused=function, way=way, reason=max(reasons))

    def _run(self, call: Call) -> str:
        """Why it could not be checked, unless it was, or the setting does not apply."""
        try:
            program = Program(call, self.adapter, self.setting)
        except NotOffered:
            return ""
        except Exception as error:
            return first_line(error)
        sweep, floats = Sweep(program, self.ways, self.alarms, self.seed), program.floats
        reason = "" if "alone" in self.ways else sweep.run(floats)
        # Code that works on the bits of its numbers cannot be widened, but may take float64.
        wide = retyped(call, "float64", program.dialect)
        if "in float64" in reason and not is_half(call) and wide["data"] != call["data"]:
            return self._run(wide)
        # One argument that has no derivative makes the framework refuse them all.
        if len(floats) > 1 and (reason or "alone" in self.ways):
            reason = min(sweep.run([name]) for name in floats[:4])
        self.checks += sweep.checks
        return reason
