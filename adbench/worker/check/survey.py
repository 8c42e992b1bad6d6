"""At one point, find the leaves whose gradient disagrees with the estimate.

Many leaves share a direction, and only a group that disagrees is halved. So the number of
evaluations hardly grows with the model.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .estimate import Agreement, Estimate, Ladder
from .scales import Move, Scales, joined, slope_along
from .subject import Direction, Subject, Vector

MOST_FAULTS = 4
_MOST_UNCLEAR_SPLITS = 10
_UNCLEAR = (Agreement.BLUNT, Agreement.KINK)


@dataclass(frozen=True)
class Probe:
    """The gradient's claim about one direction, beside the estimate."""

    point: Vector
    direction: Direction
    unit: float
    claim: float
    released: tuple[str, ...]
    agreement: Agreement
    estimate: Estimate
    # The index of the one element that the direction moves, if it is only one.
    element: tuple[int, ...] | None = None

    @property
    def miss(self) -> float:
        return abs(self.claim - self.estimate.slope) / self.unit


class Survey:
    def __init__(
        self, subject: Subject, point: Vector, gradient: Vector, scales: Scales, tolerance: float
    ) -> None:
        self._subject, self._point, self._gradient = subject, point, gradient
        self._scales, self._tolerance = scales, tolerance
        self._random = np.random.default_rng(0)
        self._readings = _readings(subject.stops)
        self._splits = 0
        self.faults: dict[int, Probe] = {}
        self.unclear: dict[int, Probe] = {}

    def run(self, leaves: Sequence[int]) -> None:
        for is_uphill in True, False, False:
            left = [leaf for leaf in leaves if leaf not in self.faults and leaf not in self.unclear]
            for tier in self._scales.tiers(left, self._random, is_uphill=is_uphill):
                self._examine(tier, self._probe(*joined(tier)))
            if self.faults:
                return

    def _examine(self, moves: dict[int, Move], probe: Probe) -> None:
        if probe.agreement is Agreement.FULL or len(self.faults) >= MOST_FAULTS:
            return
        if len(moves) == 1:
            self._examine_leaf(next(iter(moves)), probe)
            return
        self._splits += probe.agreement in _UNCLEAR
        if probe.agreement in _UNCLEAR and self._splits > _MOST_UNCLEAR_SPLITS:
            self.unclear.update(dict.fromkeys(moves, probe))
            return
        items, middle = list(moves.items()), len(moves) // 2
        halves = [dict(items[:middle]), dict(items[middle:])]
        probed = sorted(((h, self._probe(*joined(h))) for h in halves), key=lambda p: -p[1].miss)
        is_slight = all(found.agreement is Agreement.NEAR for _, found in probed)
        for half, found in probed[:1] if is_slight else probed:
            self._examine(half, found)

    def _examine_leaf(self, leaf: int, probe: Probe) -> None:
        if probe.agreement in _UNCLEAR:
            self.unclear[leaf] = probe
            return
        if probe.agreement is Agreement.NEAR or not self.faults:
            element = self._worst_element(leaf, probe)
            probe = element if element.agreement is Agreement.NONE else probe
        if probe.agreement is Agreement.NONE and self._is_smooth(leaf, probe):
            self.faults[leaf] = probe
        elif probe.agreement is Agreement.NONE:
            self.unclear[leaf] = replace(probe, agreement=Agreement.KINK)

    def _worst_element(self, leaf: int, probe: Probe) -> Probe:
        """Follow the larger half of the disagreement down to one element."""
        part, step = probe.direction[leaf], probe.estimate.step

        def only(start: int, stop: int) -> Direction:
            kept = np.zeros(part.size)
            kept[start:stop] = part.ravel()[start:stop]
            return {leaf: kept.reshape(part.shape)}

        start, stop, whole = 0, part.size, probe.claim - probe.estimate.slope
        while stop - start > 1:
            first = only(start, middle := (start + stop) // 2)
            change = self._subject.line(self._point, first, probe.released)
            share = slope_along(self._gradient, first) - (change(step) - change(-step)) / (2 * step)
            is_first = abs(share) >= abs(whole - share)
            start, stop, whole = (
                (start, middle, share) if is_first else (middle, stop, whole - share)
            )
        index = tuple(int(n) for n in np.unravel_index(start, part.shape))
        unit = float(abs(part[index]) * self._scales.size(leaf)[index]) or probe.unit
        # The worst of many elements is some way above their average, most of all after a solver.
        leeway = 1 if part.size == 1 else 10 if self._subject.is_rough else 2.5
        return replace(self._probe(only(start, stop), unit, leeway), element=index)

    def _is_smooth(self, leaf: int, fault: Probe) -> bool:
        """Whether the slopes in further directions have no kink, and add up as a gradient's do."""
        first = fault.direction[leaf]
        other = self._scales.move(leaf, self._random, is_uphill=False)
        second = other.part * (fault.unit / other.unit)
        slopes, errors = [fault.estimate.slope], [fault.estimate.error]
        for part in second, -first - second:
            probe = self._probe({leaf: part}, fault.unit, readings=[fault.released])
            if probe.agreement is Agreement.KINK:
                return False
            slopes.append(probe.estimate.slope)
            errors.append(probe.estimate.error)
        return abs(sum(slopes)) <= 0.1 * fault.miss * fault.unit + 4 * sum(errors)

    def _probe(
        self,
        direction: Direction,
        unit: float,
        leeway: float = 1,
        readings: Sequence[tuple[str, ...]] = (),
    ) -> Probe:
        """The verdict of the reading of the stops that suits the gradient best."""
        claim, probes, seen = slope_along(self._gradient, direction), [], set()
        for released in readings or self._readings:
            change = self._subject.line(self._point, direction, released)
            ladder = Ladder(change, self._scales.value, unit, is_rough=self._subject.is_rough)
            if ladder.fingerprint() not in seen:
                seen.add(ladder.fingerprint())
                found = ladder.compare(claim, leeway * self._tolerance)
                probes.append(Probe(self._point, direction, unit, claim, released, *found))
                if probes[-1].agreement is Agreement.FULL:
                    self._readings.sort(key=lambda reading: reading != released)
                    break
        return min(probes, key=lambda probe: (probe.agreement, probe.miss))


def _readings(stops: Sequence[str]) -> list[tuple[str, ...]]:
    """The sets of stops that may have to be released, starting with none.

    A stop usually means that its value is a constant. But a linear solve stops the gradient of
    its factorisation only because a rule further on supplies it.
    """
    counts: Iterable[int] = range(len(stops) + 1)
    if len(stops) > 5:
        counts = 0, 1, len(stops) - 1, len(stops)
    return [chosen for count in counts for chosen in itertools.combinations(stops, count)]
