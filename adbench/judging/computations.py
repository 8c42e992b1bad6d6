"""Judge a job of a written-once case, by the reference."""

import threading
from dataclasses import dataclass
from typing import Any

from adbench.frameworks.interface import Framework
from adbench.outcome import Finding, Outcome
from adbench.process.observation import Event, Observation
from adbench.process.supervisor import Bounds
from adbench.reference.written_once import WrittenOnce


@dataclass(frozen=True)
class ComputationJudge:
    once: WrittenOnce
    framework: Framework
    bounds: Bounds
    cancel: threading.Event | None = None

    def plain_fault(self, seen: Observation) -> Finding | None:
        """The finding, if the value before any transform is already wrong."""
        return self.once.plain_fault(seen.plain) if seen.plain else None

    def exception(self, exception: Event, phase: str, *, required: bool) -> Finding | None:
        """None if the exception is the framework's. `required` is whether the case expects one."""
        if phase == "run" and (self.once.checks_plain or required):
            return None
        kind, text = exception["types"][0], exception["message"].partition("\n")[0]
        message = f"the generated code fails before any transform: {kind}: {text}"
        return self.framework.excuse(kind, text) or Finding(Outcome.BROKEN, message)

    def value(self, value: Event) -> tuple[Finding, dict[str, Any]]:
        """The finding, and the figures for the row's `extra`."""
        return self.once.judge(value)

    def reference(self) -> list[float] | None:
        """The row's `reference` column."""
        return None if isinstance(self.once.right, str) else self.once.right.values
