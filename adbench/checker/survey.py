"""At one point, hold a claimed gradient against differences, and account for every element.

Many elements share a direction, and only a group that disagrees is halved. So the number of
evaluations hardly grows with the model.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .differences import Agreement, Differences, Estimate
from .directions import (
    Directions,
    Elements,
    Move,
    cancellation,
    count_of,
    is_large,
    slope_along,
    spans,
    typical,
)
from .estimator import Estimator
from .kinks import Surroundings, surroundings
from .rounding import Claim
from .subject import FLOAT32_EPSILON, FLOAT64_EPSILON, Array, Direction, Vector

MOST_FAULTS = 4
_MOST_UNCLEAR_SPLITS = 10
_UNCLEAR = (Agreement.BLUNT, Agreement.KINK)


@dataclass(frozen=True)
class Comparison:
    """The claimed slope in one direction, beside the estimate."""

    move: Move
    claim: float
    # The stops that were held still.
    held: tuple[str, ...]
    agreement: Agreement
    estimate: Estimate

    @property
    def distance(self) -> float:
        return abs(self.claim - self.estimate.slope)

    @property
    def miss(self) -> float:
        return self.distance / self.move.unit


class Survey:
    def __init__(
        self, estimator: Estimator, claim: Claim, tolerance: float, say: Callable[[str], None]
    ) -> None:
        self._estimator, self.claim, self.tolerance, self._say = estimator, claim, tolerance, say
        self._random = np.random.default_rng(0)
        self._holdings = _holdings([*estimator.subject.stops] if estimator.can_hold else [])
        self._splits = 0
        # Then one direction for each band serves.
        self.is_large = is_large(claim.point)
        self.directions = Directions(claim.point, claim.gradient, self._sizes())
        self.faults: dict[int, Comparison] = {}
        self.unclear: dict[int, Array] = {}
        # The last comparison that could not tell, for its reason.
        self.doubt: Comparison | None = None
        # By leaf, the elements that agreed only as a group, and those too small to be measured.
        self.grouped: dict[int, Array] = {}
        self.unmeasured: dict[int, Array] = {}

    def _sizes(self) -> Vector:
        """Each element's slope, or else the floor below which its error is measured absolutely."""
        claim, subject, value = self.claim, self._estimator.subject, abs(self._estimator.value)
        usual, largest = [], 0.0
        for x, gradient in zip(claim.point, claim.gradient):
            weight = abs(gradient) * spans(x)
            usual.append(typical(weight))
            largest = max(largest, float(weight.max()))
        # What an element's whole span changes the value by: at most, and usually.
        self.largest, self.usual = largest, max(usual)
        keeps_digits = subject.keeps_digits and self._estimator.is_wide
        self._scale = (
            max(self.usual, min(value, 1e3 * largest or 1) if keeps_digits else value) or 1.0
        )
        least = max(1e-7 * min(self._scale, max(self.usual, 1)), 1e-10 * self._scale)
        if self._estimator.spacing > FLOAT64_EPSILON:
            least = max(least, 0.01 * self.usual)
        sizes = []
        for leaf, (x, gradient) in enumerate(zip(claim.point, claim.gradient)):
            # A solver's error, and rounding that was not taken out, follow a leaf's usual element.
            is_blunt = subject.has_solver or claim.wide is None
            floor = max(least, usual[leaf] if is_blunt else 0, 1e-30)
            ceiling = 0.1 * max(self.usual, 1e-2 * max(value, 1))
            # The wide gradient's constants were rounded, which shows where its terms cancel.
            # All in place, since a leaf may have a hundred million elements.
            size, span = claim.gap(leaf), spans(x)
            np.minimum(size, typical(size) / 100, out=size)
            size *= span
            size *= 300 / self.tolerance
            np.maximum(np.minimum(size, ceiling, out=size), floor, out=size)
            size /= span
            sizes.append(np.maximum(size, np.abs(gradient, out=span), out=size))
        return sizes

    @cached_property
    def surroundings(self) -> Surroundings:
        allowed = [self.tolerance * size for size in self.directions.sizes]
        return surroundings(self._estimator, self.claim, allowed, self.tolerance)

    def run(self, elements: Elements) -> None:
        for band, each in self.directions.bands(elements):
            self._say(f"comparing {count_of(band):,} elements with differences")
            for is_uphill in (False,) if self.is_large else (True, False, False):
                left = {n: f for n, f in band.items() if n not in self.faults}
                left = {
                    n: f & ~self.unclear[n] if n in self.unclear else f for n, f in left.items()
                }
                if left := {leaf: flags for leaf, flags in left.items() if flags.any()}:
                    move = self.directions.move(left, each, self._random, is_uphill=is_uphill)
                    self._examine(self.compare(move))
                if self.faults:
                    break

    def solver_slip(self, elements: Elements, *, is_smooth: bool) -> tuple[float, float] | None:
        """A claim and an estimate that differ once a solver's stops are let go."""
        free = set(self._estimator.subject.solver_stops)
        holdings = [held for held in self._holdings if free.isdisjoint(held)]
        for band, each in self.directions.bands(elements if free else {}):
            for is_uphill in True, False:
                move = self.directions.move(band, each, self._random, is_uphill=is_uphill)
                claim = slope_along(self.claim.gradient, move.direction)
                found = [self._differences(move, held).over_long_steps() for held in holdings]
                allowed = 2.5 * self.tolerance * move.unit
                # A kink that goes when the stops are let go was none of the function's.
                if not is_smooth and any(one.has_kink(claim) for one in found):
                    continue
                if all(abs(one.slope - claim) > allowed + 4 * one.error for one in found):
                    return claim, found[0].slope
        return None

    def _examine(self, found: Comparison) -> None:
        direction = found.move.direction
        if len(self.faults) >= MOST_FAULTS:
            return
        if found.agreement is Agreement.FULL or self._is_too_small(found):
            self._settle(found, found.distance + found.estimate.error)
            return
        self._splits += found.agreement in _UNCLEAR
        if len(direction) == 1:
            self._examine_leaf(found)
        elif found.agreement in _UNCLEAR and self._splits > _MOST_UNCLEAR_SPLITS:
            self._leave_unclear(found)
        else:
            items, middle = list(direction.items()), len(direction) // 2
            halves = [
                self.compare(found.move.only(dict(h))) for h in (items[:middle], items[middle:])
            ]
            worse, other = sorted(halves, key=lambda half: -half.miss)
            self._examine(worse)
            if worse.agreement is other.agreement is Agreement.NEAR and not self.faults:
                self._settle(other, other.distance + other.estimate.error)
            else:
                self._examine(other)

    def _is_too_small(self, found: Comparison) -> bool:
        """Whether differences cannot resolve it, and yet show it to be nothing beside the rest."""
        blur = found.distance + found.estimate.error
        return found.agreement is Agreement.BLUNT and blur <= self._nothing(found.move)

    def _nothing(self, move: Move) -> float:
        return self.tolerance * self.usual * move.unit / move.each

    def _settle(self, found: Comparison, blur: float) -> None:
        """`blur` is the largest error in the slope that the comparison could have missed."""
        move = found.move
        if blur <= self.tolerance * move.unit:
            if not move.is_uphill and blur > 2 * self.tolerance * move.each:
                _mark(self.grouped, move.direction)
        elif found.agreement is Agreement.FULL or blur <= self._nothing(move):
            _mark(self.unmeasured, move.direction)
        else:
            blunt = replace(found.estimate, error=blur)
            self._leave_unclear(replace(found, agreement=Agreement.BLUNT, estimate=blunt))

    def _leave_unclear(self, found: Comparison) -> None:
        _mark(self.unclear, found.move.direction)
        self.doubt = found

    def _examine_leaf(self, found: Comparison) -> None:
        if found.agreement in _UNCLEAR:
            self._leave_unclear(found)
            return
        self._say("looking for the element that disagrees")
        suspects = [found] if found.agreement is Agreement.NONE else []
        if found.agreement is Agreement.NEAR or not self.faults:
            element = self._worst_element(found)
            suspects = [element, *suspects] if element.agreement is Agreement.NONE else suspects
        if suspects and not self._is_smooth(found):
            self._leave_unclear(replace(found, agreement=Agreement.KINK))
        elif not any(map(self.convict, suspects)):
            rounding = self.claim.rounding_along(found.move.direction) if suspects else 0
            blur = found.distance + found.estimate.error
            self._settle(found, blur if found.agreement is Agreement.NEAR else max(blur, rounding))

    def convict(self, found: Comparison) -> bool:
        """Record a fault, unless rounding is shown to move the real slope that far."""
        direction = found.move.direction
        distance = abs(slope_along(self.claim.real, direction) - found.estimate.slope)
        lost = cancellation(direction)
        if (
            self.claim.wide
            and abs(slope_along(self.claim.wide, direction) - found.estimate.slope) < distance / 2
        ):
            lost += self._usual_loss(direction)
        if distance < max(found.distance / 2, lost) or distance < self.claim.rounding_along(
            direction
        ):
            return False
        self.faults[next(iter(direction))] = found
        return True

    def _usual_loss(self, direction: Direction) -> float:
        """Though the rules are right, any element may lose a few units of the largest."""
        size, lengths = self.largest, {n: spans(self.claim.point[n]) for n in direction}
        pairs, value = zip(self.claim.wide or (), self.claim.point), abs(self._estimator.value)
        if all((abs(slopes) * spans(x) <= FLOAT32_EPSILON * value).all() for slopes, x in pairs):
            # All slopes cancel, so only the value shows how large their terms were.
            size, lengths = 4 * value, {n: np.minimum(x, 1) for n, x in lengths.items()}
        steps = sum(float((abs(d) / lengths[n]).sum()) for n, d in direction.items())
        return 4 * FLOAT32_EPSILON * size * steps

    def _worst_element(self, found: Comparison) -> Comparison:
        """Follow the larger half of the disagreement down to one element."""
        ((leaf, part),), step = found.move.direction.items(), found.estimate.step
        offsets, whole = np.flatnonzero(part), found.claim - found.estimate.slope
        is_alone = len(offsets) == 1
        while len(offsets) > 1:
            first, second = np.array_split(offsets, 2)
            half = {leaf: np.zeros_like(part, order="C")}
            half[leaf].flat[first] = part.flat[first]
            change = self._estimator.line(self.claim.point, half, found.held)
            share = slope_along(self.claim.gradient, half) - (change(step) - change(-step)) / (
                2 * step
            )
            offsets, whole = (
                (first, share) if abs(share) >= abs(whole - share) else (second, whole - share)
            )
        # The worst of many elements is some way above their average, most of all after a solver.
        leeway = 1 if is_alone else 10 if self._estimator.is_rough else 2.5
        return self.compare(self.directions.single(leaf, offsets[0]), leeway)

    def _is_smooth(self, fault: Comparison) -> bool:
        """Whether no tie can be to blame, and further slopes add up as a gradient's do."""
        ((leaf, first),), around = fault.move.direction.items(), self.surroundings
        if around.has_jumps and np.any((around.jumping[leaf] | around.odd[leaf]) & (first != 0)):
            return False
        if np.count_nonzero(first) == 1:
            return True
        move = self.directions.move(
            {leaf: first != 0}, fault.move.each, self._random, is_uphill=False
        )
        slopes, errors = [fault.estimate.slope], [fault.estimate.error]
        for part in move.direction[leaf], -first - move.direction[leaf]:
            found = self.compare(fault.move.only({leaf: part}), holdings=[fault.held])
            if found.agreement is Agreement.KINK:
                return False
            slopes.append(found.estimate.slope)
            errors.append(found.estimate.error)
        return abs(sum(slopes)) <= 0.1 * fault.distance + 4 * sum(errors)

    def compare(
        self, move: Move, leeway: float = 1, holdings: Sequence[tuple[str, ...]] = ()
    ) -> Comparison:
        """The verdict of the choice of stops to hold that suits the claim best."""
        estimator, tolerance = self._estimator, leeway * self.tolerance
        claim, unit = slope_along(self.claim.gradient, move.direction), move.unit
        allowed = tolerance * unit
        # Below 1e-6 of the whole lies the trace of constants that were rounded to float32.
        is_grouped = move.is_uphill or estimator.subject.has_solver
        sharp = max(tolerance * move.each, (2e-6 if is_grouped else 2e-7) * unit)
        comparisons, seen = [], set()
        for held in holdings or self._holdings:
            differences = self._differences(move, held)
            if (fingerprint := differences.fingerprint(sharp)) not in seen:
                seen.add(fingerprint)
                comparisons.append(
                    Comparison(move, claim, held, *differences.compare(claim, allowed, sharp))
                )
                if comparisons[-1].agreement is Agreement.FULL:
                    self._holdings.sort(key=lambda holding: holding != held)
                    break
        return min(
            comparisons, key=lambda one: (one.agreement, one.miss if math.isfinite(one.miss) else 0)
        )

    def _differences(self, move: Move, held: tuple[str, ...]) -> Differences:
        estimator = self._estimator
        return Differences(
            estimator.line(self.claim.point, move.direction, held),
            estimator.value,
            noise=estimator.spacing * self._scale + 1e-15 * move.unit,
            is_rough=estimator.is_rough,
        )


def _mark(marks: dict[int, Array], direction: Direction) -> None:
    for leaf, part in direction.items():
        marks[leaf] = marks.get(leaf, False) | (part != 0)


def _holdings(stops: Sequence[str]) -> list[tuple[str, ...]]:
    """The sets of stops that may have to be held, starting with all of them.

    A stop usually means that its value is a constant. But a linear solve stops the gradient of
    its factorisation only because a rule further on supplies it.
    """
    counts: Iterable[int] = range(len(stops), -1, -1)
    if len(stops) > 5:
        counts = len(stops), len(stops) - 1, 1, 0
    return [chosen for count in counts for chosen in itertools.combinations(stops, count)]
