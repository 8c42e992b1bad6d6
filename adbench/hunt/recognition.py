"""The corpus case that a failure looks like. Being alike does not prove one cause."""

from collections.abc import Iterator
from functools import cache

from adbench.cases.schema import INTENDED
from adbench.catalogue.operations import SECOND_ORDER
from adbench.catalogue.presumed import Presumed, presumed
from adbench.catalogue.related import corpus, resembling
from adbench.environments.environment import Environment
from adbench.hunt.alarms import Alarm
from adbench.hunt.causes import BAD_NUMBERS
from adbench.hunt.probes import Probe, probe_around
from adbench.language.points import Point, Region


def known_as(alarm: Alarm, where: Environment, label: str) -> tuple[str | None, bool]:
    """The case's id, and whether its failure is intended."""
    probe, outcome = alarm.probe, alarm.outcome
    same = sorted(_same_programs(alarm, where), key=lambda match: match.known.outcome != outcome)
    for match in same:
        if match.known.outcome == outcome or {match.known.outcome, outcome} <= BAD_NUMBERS:
            return match.case.id, match.label == INTENDED
    names = [*probe.operations, *([SECOND_ORDER] if probe.order > 1 else [])]
    matches = resembling(names, [outcome.value], where.framework, where.packages)
    return next((match.case.id for match in matches if match.label == label), None), False


def _same_programs(alarm: Alarm, where: Environment) -> Iterator[Presumed]:
    """Written-once failures with the same operations and order, both in a tail or neither."""

    ours = _traits(alarm.probe, alarm.point)
    for case in corpus():
        for match in presumed(case, where.framework, where.packages):
            variant = match.variant
            if variant.settings.computation and _traits_of(case.id, variant.name) == ours:
                yield match


@cache
def _traits_of(case_id: str, variant: str) -> tuple[object, ...]:
    case = next(case for case in corpus() if case.id == case_id)
    computation = case.variants[variant].settings.computation
    assert computation
    probe = probe_around(computation)
    return _traits(probe, probe.points[0])


def _traits(probe: Probe, point: Point) -> tuple[object, ...]:
    return set(probe.operations) - {"sum"}, probe.order, point.region == Region.TAIL
