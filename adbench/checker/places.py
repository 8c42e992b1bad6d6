"""A place in the user's code: an operation, its line, and what went wrong there."""

from __future__ import annotations

import linecache
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .elements import as_numbers, first_bad, gives, show_inputs
from .errors import NoPlace
from .frames import Frame, is_users
from .reasons import usual_reason

_MOST_FRAMES_SHOWN = 3
# An element of their result comes from more than the same element of each input.
_MIXING = re.compile(
    r"mm$|dot|conv(?!ert)|soft_?max|norm|eig|svd|chol|solve|attention|cum|sum|mean|fft"
    r"|(^|_)(inv|qr|lu|det)"
)
BRANCHES = {"select_n", "cond", "where", "masked_fill"}
# Their rules are exact, so an error here comes from inputs that have a kink or a jump.
_ARITHMETIC = {"add", "sub", "mul", "div", "dot_general", "mm", "bmm", "mv", "addmm"}
# Where two of their inputs' numbers are equal, or one is zero, they have no slope to get wrong.
_KINKED = re.compile(
    r"(^|_)(a|f|cum)?(max|min)(imum)?(_pool.*)?$|^(abs|relu|clamp|sort|topk|median)"
)
DISAGREES = "the custom rule of {} disagrees with its function"
PIECED = "no rule is wrong: the function is pieced together at this point"
_WRONG_BRANCH = "{} takes a branch that has the right value here, but not the right slope"


@dataclass(frozen=True)
class Place:
    operation: str
    file: str = ""
    line: int = 0
    # The library function that the user called, if the operation is inside one.
    within: str = ""
    # The frames below the line, the outermost first.
    stack: tuple[Frame, ...] = ()
    # The name of the innermost module of the model that was running.
    module: str = ""
    # What went wrong, as in "the derivative of {} is NaN".
    complaint: str = "{}"
    inputs: str = ""
    # The first element that is not finite, in the operation's result or derivative.
    index: tuple[int, ...] = ()
    value: str = ""
    reason: str = ""
    # The name and step of each loop around it, the outermost first.
    steps: tuple[tuple[str, int], ...] = ()
    # Why this operation may differ from an estimate through no fault of its own.
    excuse: str = ""
    # Whether it is a whole solver, inside which a better place may be found.
    is_vague: bool = False
    # Whether the code itself spells out the NaN or the infinity, as for a mask.
    is_spelled: bool = False
    # Whether the framework's own rule for the operation failed, and not the user's code.
    is_frameworks: bool = False

    @property
    def name(self) -> str:
        is_nested = self.within not in ("", self.operation)
        return f"{self.operation} in {self.within}" if is_nested else self.operation

    @property
    def suspect(self) -> str:
        """What the corpus would call it. A square root of zero is a norm, written out or not."""
        if self.operation == "sqrt" and self.complaint.endswith("is infinite"):
            return "norm"
        return self.within or self.operation

    @property
    def is_pieced(self) -> bool:
        """Whether it is only where parts of a function meet, each of which has the right rule."""
        return self.complaint.startswith((PIECED, _WRONG_BRANCH))

    @property
    def code(self) -> str:
        return linecache.getline(self.file, self.line).strip()[:200]

    @property
    def lines(self) -> list[tuple[str, int]]:
        """Its own and those below it, each with its file."""
        return [(self.file, self.line), *((frame.file, frame.line) for frame in self.stack)]

    def saying(self, complaint: str) -> Place:
        return replace(self, complaint=complaint)

    def spelling(self, word: str) -> Place:
        complaint = f"{{}} {gives(word)} that the code spells out"
        return replace(self, complaint=complaint, is_spelled=True)

    def spoiling(self, inputs: Sequence[Any], result: Any, *, lost_epsilon: bool = False) -> Place:
        """With what the operation was given, and its result or derivative, which is not finite."""
        index, value = first_bad(result)
        shown = show_inputs(inputs, None if _MIXING.search(self.operation) else result)
        reason = usual_reason(self.name, [*map(as_numbers, inputs)], lost_epsilon=lost_epsilon)
        return replace(self, inputs=shown, index=index, value=value, reason=reason)

    def sentences(self) -> list[str]:
        where = f"{Frame(self.file, self.line, '').short_file}:{self.line}: " if self.file else ""
        around = f", in {self.module}" if self.module else ""
        around += "".join(f", in step {step} of {loop}" for loop, step in reversed(self.steps))
        frames = [f"{x.short_file}:{x.line}, in {x.function}" for x in self.stack]
        if len(frames) > _MOST_FRAMES_SHOWN:
            frames[1 : 1 - _MOST_FRAMES_SHOWN] = ["..."]
        result = f"gave {self.value}" + (f" at {list(self.index)}" if self.index else "")
        numbers = [self.inputs and f"was given {self.inputs}", self.value and result]
        told = ", and ".join(filter(None, numbers))
        below = [self.code, *frames, told and f"it {told}", self.reason]
        return [
            where + self.complaint.replace("{}", self.name) + around,
            *(f"    {line}" for line in below if line),
        ]

    def facts(self) -> dict[str, Any]:
        """For a row's `extra`."""
        return {
            "operation": self.name,
            "file": self.file or None,
            "line": self.line or None,
            "stack": [frame._asdict() for frame in self.stack],
            "module": self.module or None,
            "inputs": self.inputs,
            "index": list(self.index) if self.value else None,
            "value": self.value or None,
            "reason": self.reason or None,
            "steps": [step for _, step in self.steps],
        }


def located(operation: str, frames: Sequence[Frame], module: str = "") -> Place:
    """At the user's innermost frame, or else the outermost of all. They come innermost first."""
    frames = [*dict.fromkeys(frame for frame in frames if frame.is_telling)]
    if not frames:
        return Place(operation, module=module)
    top = next((n for n, frame in enumerate(frames) if is_users(frame.file)), len(frames) - 1)
    stack = tuple(reversed(frames[:top]))
    return Place(operation, frames[top].file, frames[top].line, stack=stack, module=module)


def wrong_rule(place: Place, inputs: Sequence[Any], changes: Iterable[tuple[Any, Any]]) -> Place:
    """For one of the framework's own operations. Its inputs have `changes` for a step each way."""
    place = replace(place, inputs=show_inputs(inputs), is_frameworks=False)
    if place.operation in BRANCHES:
        return place.saying(_WRONG_BRANCH)
    # An input that moves the same way on both sides has a kink or a jump.
    is_broken = any(abs(a + b).max(initial=0) > abs(a - b).max(initial=0) for a, b in changes)
    is_tied = _KINKED.search(place.operation) and _has_tie(inputs)
    if is_broken or is_tied or place.operation in _ARITHMETIC:
        return place.saying(f"{PIECED}, from parts that meet in this {{}}")
    return replace(place, complaint="the derivative of {} is wrong", is_frameworks=True)


def _has_tie(inputs: Sequence[Any]) -> bool:
    numbers = np.concatenate([[0], *(np.ravel(as_numbers(x)) for x in inputs)])
    return len(np.unique(numbers)) < len(numbers)


def cut_before(place: Place) -> NoPlace:
    where = f" ({place.file}:{place.line})" if place.line else ""
    return NoPlace(
        f"the gradient is cut somewhere before {place.name}{where}, which is given numbers that "
        "move with the leaves and carry none"
    )


def disagreeing_rule(place: Place, claim: float, measured: float, inputs: Sequence[Any]) -> Place:
    """`claim` is the change that the rule there predicts, and `measured` the one that happened."""
    complaint = DISAGREES
    if abs(claim) < 100 * abs(measured):
        complaint += f", by a factor of {claim / measured + 0:.4g}"
    return replace(place, complaint=complaint, inputs=show_inputs(inputs))


def in_derivative(place: Place) -> Place:
    """For an operation of a derivative's own program, which carries the line that it serves."""
    complaint = f"in computing the derivative, {place.complaint}"
    return replace(place, complaint=complaint, steps=(), is_frameworks=True)
