"""The steps of a check, in order. The first that finds something ends it."""

from __future__ import annotations

import math
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .estimate import Agreement
from .findings import Findings, listed
from .places import Place, word_for
from .rounding import Rounding
from .scales import Scales, cancellation, joined, reach, slope_along
from .subject import COMPILED, FORWARD, REVERSE, VALUE, Subject, Vector
from .survey import MOST_FAULTS, Probe, Survey

# A solver's result is not quite the solution that its rule differentiates, so gets more room.
_TOLERANCE, _ROUGH_TOLERANCE = 3e-3, 4e-3
# How far a leaf is moved to get it off a kink, relative to its size.
_NUDGE = 0.01


def examine(subject: Subject, order: int) -> dict[str, Any]:
    """The facts of `Findings`. An exception is the function's or the framework's, never ours."""
    with np.errstate(all="ignore"):
        found = _Examination(subject, "gradient", "the value").run()
        if order == 2 and found.outcome == "pass":
            random = np.random.default_rng(2)
            along = [reach(x) * random.standard_normal(x.shape) for x in subject.point]
            slope = subject.second_order(dict(enumerate(along)))
            second = _Examination(slope, "Hessian-vector product", "the gradient").run()
            is_sound = second.outcome == "pass"
            found = replace(found, details=[*found.details, second.summary]) if is_sound else second
    operations = {*(_if_possible(subject.operations) or ()), *["hessian"] * (order == 2)}
    return {**found.facts(), "operations": sorted(operations)}


class _Examination:
    """Of one derivative: messages call it `noun`, and call what it is the derivative `of`."""

    def __init__(self, subject: Subject, noun: str, of: str) -> None:
        self._subject, self._noun, self._of = subject, noun, of
        self._modes: dict[str, Vector] = {}
        self._notes: list[str] = []
        # The leaves that sit on a kink.
        self._kinked: set[int] = set()

    def run(self) -> Findings:
        subject = self._subject
        self._value = subject.value()
        if word := word_for([self._value]):
            summary = f"the value itself is {word}, before any derivative is taken"
            return Findings(
                "nonfinite", summary, "nonfinite value", VALUE, (), (), self._nan(VALUE)
            )
        for mode in REVERSE, COMPILED:
            is_plain = mode == REVERSE
            gradient = subject.gradient(subject.point) if is_plain else subject.compiled_gradient()
            if gradient is not None:
                self._modes[mode] = gradient
                if word := word_for(gradient):
                    lost = [n for n, part in enumerate(gradient) if word_for([part])]
                    note = f"{self._of} is finite"
                    return self._failure("nonfinite", word, mode, lost, [note], self._nan(mode))
        if not math.isclose(subject.value(), self._value, rel_tol=10 * subject.epsilon):
            return _undecided(
                "two calls gave two values, so no difference of values means anything; "
                "pass a random key or set a seed, and keep no state between calls"
            )
        try:
            return self._compare()
        except Exception as error:
            traceback.print_exc()
            cause = f"{type(error).__name__}: {str(error).strip()}".partition("\n")[0]
            return _undecided(f"it is finite, but adbench could not run it in float64 ({cause})")

    def _compare(self) -> Findings:
        subject = self._subject
        wide = subject.wide_gradient(subject.point)
        if word_for(wide):
            return _undecided(
                f"the {self._noun} is finite only through rounding: in float64 it is not"
            )
        rounding = Rounding(subject, wide, self._modes[REVERSE], self._modes.get(COMPILED))
        self._tolerance = max(_TOLERANCE, 4 * subject.epsilon)
        self._noise = [3 * noise / self._tolerance for noise in rounding.noise()]
        faults, unclear = self._survey(wide)
        if faults:
            return self._wrong(faults)
        if leaves := rounding.miscompiled():
            return self._failure("wrong", "wrong", COMPILED, leaves, [self._apart(leaves[0])])
        if found := self._check_forward(wide):
            return found
        if unclear:
            return self._unclear(unclear)
        if ruined := rounding.ruined(self._value):
            return _undecided(
                f"the rules are right, but rounding or overflow moves the {self._noun} for "
                f"{self._names(ruined)} by {max(ruined.values()):.0%}; use a wider type, or a "
                "formula that does not cancel"
            )
        count = sum(leaf.size for leaf in subject.point)
        size = f"{count:,} number{'s' * (count != 1)} in {len(wide)} "
        size += "leaf" if len(wide) == 1 else "leaves"
        summary = f"the {self._noun} is right in {listed(list(self._modes))}, for {size}"
        return Findings("pass", summary, details=self._notes)

    def _survey(self, wide: Vector) -> tuple[dict[int, Probe], dict[int, Probe]]:
        """A leaf that sits on a kink has no derivative, so its rules are checked just beside it."""
        subject, random = self._subject, np.random.default_rng(1)
        point, gradient = subject.point, wide
        unclear: dict[int, Probe] = {}
        for attempt in range(3):
            if attempt:
                point = list(subject.point)
                for leaf in unclear:
                    x = point[leaf]
                    shift = random.uniform(0.3, 1, x.shape) * np.where(x == 0, reach(x), abs(x))
                    # Upwards first, since zero is often the edge of a domain.
                    signs = random.choice([-1, 1], x.shape) if attempt > 1 else 1
                    point[leaf] = np.where(np.isfinite(x), x + _NUDGE * signs * shift, x)
                gradient = subject.wide_gradient(point)
                if word_for(gradient):
                    continue
            scales = Scales(point, gradient, self._noise, self._value)
            tolerance = max(self._tolerance, _ROUGH_TOLERANCE * subject.is_rough)
            survey = Survey(subject, point, gradient, scales, tolerance)
            survey.run(list(unclear or range(len(point))))
            if survey.faults or not survey.unclear:
                if unclear:
                    self._notes.append(
                        f"there is a kink or an edge at {self._names(unclear)}, so the estimate "
                        "was taken just beside it"
                    )
                return survey.faults, {}
            unclear = survey.unclear
            self._kinked.update(unclear)
        return {}, unclear

    def _wrong(self, faults: dict[int, Probe]) -> Findings:
        subject = self._subject
        leaf, probe = next(iter(faults.items()))
        modes, distance = list(self._modes), probe.miss * probe.unit
        lost = cancellation(probe.direction)
        if probe.point is subject.point:
            slopes = {mode: slope_along(g, probe.direction) for mode, g in self._modes.items()}
            # The wide gradient has been compiled too, so the plain one may be innocent.
            modes = [m for m in modes if abs(slopes[m] - probe.estimate.slope) > distance / 2]
            lost += min(abs(slope - probe.claim) for slope in slopes.values())
        detail = _side_by_side(subject.names[leaf], probe)
        if not modes or distance < lost:
            return _undecided(f"{detail}, but rounding alone could move it as far")
        step = {leaf: probe.estimate.step * probe.direction[leaf]}
        place = _if_possible(lambda: subject.wrong_place(probe.point, step, probe.released))
        if place and place.excuse:
            summary = f"{detail}, but {place.excuse}"
            return replace(
                _undecided(summary), places=[replace(place, complaint="the rule is that of {}")]
            )
        places = [place] if place and modes[0] == REVERSE else []
        found = self._failure("wrong", "wrong", modes[0], sorted(faults), [detail], places)
        more = ", and perhaps more" * (MOST_FAULTS <= len(faults) < len(subject.names))
        return replace(found, summary=found.summary + more)

    def _check_forward(self, wide: Vector) -> Findings | None:
        """Reverse mode has been checked by now, so forward mode is held against it."""
        subject, random = self._subject, np.random.default_rng(3)
        scales = Scales(subject.point, wide, self._noise, self._value)

        def complaint(moves: Any) -> str | None:
            direction, unit = joined(moves)
            for is_wide in False, True:
                if (slope := subject.forward(direction, wide=is_wide)) is None:
                    return None
                if word := not is_wide and word_for([slope]):
                    return word
                allowed = 2 * self._tolerance * unit + cancellation(direction)
                if not abs(slope - slope_along(wide, direction)) > allowed:
                    return ""
            return "wrong"

        for is_uphill in True, False:
            for tier in scales.tiers(range(len(wide)), random, is_uphill=is_uphill):
                if (word := complaint(tier)) is None:
                    return None
                if word == "wrong":
                    # At a kink, each mode may choose a slope of its own.
                    smooth = [leaf for leaf in tier if leaf not in self._kinked]
                    if leaves := [leaf for leaf in smooth if complaint({leaf: tier[leaf]})]:
                        return self._failure("wrong", word, FORWARD, leaves, [])
                elif word:
                    note = "reverse mode is finite"
                    return self._failure("nonfinite", word, FORWARD, [], [note], self._nan(FORWARD))
        self._modes[FORWARD] = wide
        return None

    def _unclear(self, unclear: dict[int, Probe]) -> Findings:
        probe = next(iter(unclear.values()))
        if probe.agreement is Agreement.KINK:
            why = "the function has a kink, a jump or chaos there, and at the points nearby"
        elif math.isfinite(probe.estimate.error):
            why = f"the estimate is only good to {probe.estimate.error / probe.unit:.1%}"
            why += "; tighten any solver's tolerance" if self._subject.is_rough else ""
        else:
            why = "the value is not finite on both sides, however small the step"
        return _undecided(f"for {self._names(unclear)}, {why}; try other inputs")

    def _apart(self, leaf: int) -> str:
        plain, compiled = self._modes[REVERSE][leaf], self._modes[COMPILED][leaf]
        index = np.unravel_index(abs(plain - compiled).argmax(), plain.shape)
        name = self._subject.names[leaf] + _subscript(index)
        return f"for {name} it gives {compiled[index]:.6g}, and uncompiled {plain[index]:.6g}"

    def _failure(
        self,
        outcome: str,
        word: str,
        mode: str,
        leaves: Sequence[int],
        details: Sequence[str],
        places: Sequence[Place] = (),
    ) -> Findings:
        summary = f"the {self._noun} is {word} in {mode}"
        summary += f", for {self._names(leaves)}" if leaves else ""
        kind = f"{outcome} {self._noun}" + (f" in {mode}" if mode != REVERSE else "")
        names = [self._subject.names[leaf] for leaf in leaves]
        return Findings(outcome, summary, kind, mode, names, [*details, *self._notes], places)

    def _names(self, leaves: Any) -> str:
        return listed([self._subject.names[leaf] for leaf in sorted(leaves)])

    def _nan(self, mode: str) -> list[Place]:
        return _if_possible(lambda: self._subject.nonfinite_places(mode)) or []


def _side_by_side(name: str, probe: Probe) -> str:
    scale, where = 1.0, f"along one direction in {name}"
    if probe.element is not None:
        (part,) = probe.direction.values()
        scale, where = float(part[probe.element]), f"for {name}{_subscript(probe.element)}"
    return (
        f"{where} it gives {probe.claim / scale + 0:.6g}, and differences give "
        f"{probe.estimate.slope / scale + 0:.6g} ± {abs(probe.estimate.error / scale):.1g}"
    )


def _subscript(index: Sequence[Any]) -> str:
    return str([int(n) for n in index]) if index else ""


def _undecided(why: str) -> Findings:
    return Findings("inconclusive", why)


def _if_possible(search: Callable[[], Any]) -> Any:
    """A verdict stands even if its place cannot be found."""
    try:
        return search()
    except Exception:
        traceback.print_exc()
        return None
