"""A written-once variant: its plan, its right answers, and the judgement of what it gave."""

from functools import cached_property
from typing import Any

import numpy as np

from adbench.language.plan import make_plan
from adbench.language.program import Refusal
from adbench.language.schema import Computation
from adbench.outcome import Finding, Outcome
from adbench.reference import answer
from adbench.reference.comparison import Value, position
from adbench.reference.tolerance import Tolerance


class WrittenOnce:
    def __init__(self, computation: Computation, tolerance: Tolerance, expected: object) -> None:
        """Raises `Refusal`, with the key at fault."""
        try:
            self.plan = make_plan(computation)
        except Refusal as refusal:
            raise Refusal(f"computation.{refusal}") from None
        if expected is not None and not answer.fits(expected, self.plan):
            shape = answer.joined_shape(self.plan.parts)
            raise Refusal(f"expected: the result has shape {shape}; give it that shape")
        self._tolerance, self._expected = tolerance, expected

    @property
    def checks_plain(self) -> bool:
        """Unless the plain value is itself what the case asks for."""
        return any(layer.transform != "vmap" for layer in self.plan.layers)

    @cached_property
    def right(self) -> answer.Answer | str:
        """The answer, or how the case's `expected` contradicts it."""
        found = answer.answer(self.plan, self._tolerance)
        if self._expected is None:
            return found
        return answer.with_expected(found, self._expected, self._tolerance, self.plan.dtype)

    @cached_property
    def _plain_answer(self) -> answer.Answer:
        # This looks for a slip in the lowering. A value that has only lost its tail, as when
        # log(1 + 1e-18) comes out as 0, is no sign of one.
        tail = 100 * float(np.finfo(self.plan.dtype).eps)
        return answer.answer(self.plan.untransformed(), Tolerance(atol=tail))

    def plain_fault(self, value: Value) -> Finding | None:
        """A wrong plain value may be a fault in the lowering, so no derivative is then blamed."""
        finding, _ = answer.hold_against(value, self._plain_answer)
        if finding.outcome not in (Outcome.WRONG, Outcome.NONFINITE):
            return None
        return Finding(
            Outcome.BROKEN,
            f"the plain value is off before any transform ({finding.message}), which may be "
            "adbench's doing; to test that value itself, set transform = []",
        )

    def judge(self, value: Value) -> tuple[Finding, dict[str, Any]]:
        if isinstance(self.right, str):
            return Finding(Outcome.BROKEN, self.right), {}
        finding, worst = answer.hold_against(value, self.right)
        if worst is None:
            return finding, {}
        # As text, since JSON has no NaN.
        numbers = {
            "value": value["data"],
            "reference": self.right.values,
            "tolerance": self.right.slack,
        }
        facts = {name: repr(values[worst]) for name, values in numbers.items()}
        return finding, {
            "worst": {"offset": worst, "index": position(worst, self.right.shape), **facts}
        }
