"""Try probes in one environment, and raise the alarms."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from adbench.engine.job import Job
from adbench.environments.environment import Environment
from adbench.hunt.alarms import Alarm, alarms_of, decided_points
from adbench.hunt.confirming import ANY_GRADIENT, job_for, screening_job
from adbench.hunt.ledger import Ledger
from adbench.hunt.probes import Probe, ingredients_of, with_transform
from adbench.hunt.series import Series, run_series
from adbench.language.plan import make_plan, order_of
from adbench.language.points import Point
from adbench.outcome import Outcome
from adbench.process.fork_server import ForkServers


@dataclass
class Prober:
    environment: Environment
    servers: ForkServers
    ledger: Ledger
    # Bugs of adbench's own, which must neither end the hunt nor pass unnoticed.
    faults: list[str] = field(default_factory=list)
    # The operations whose programs have hung.
    _hung: set[str] = field(default_factory=set)
    # For each operation, the probes that raised or crashed at their mildest point.
    _refused: dict[str, list[Probe]] = field(default_factory=dict)

    @cached_property
    def like(self) -> Job:
        return screening_job(ANY_GRADIENT, self.environment)

    def is_answerable(self, probe: Probe) -> bool:
        """Whether a failure of the probe would be the framework's."""
        return bool(probe.order) or self.like.framework.computes_values

    def is_futile(self, probe: Probe) -> bool:
        """Whether it could only repeat a failure, at a cost that may be minutes."""
        refused = self._refused.get(probe.operation or "", [])
        return not self._hung.isdisjoint(probe.operations) or any(map(probe.builds_on, refused))

    def alarms(
        self, probes: Iterable[Probe], cancel: threading.Event, besides: Sequence[Series] = ()
    ) -> list[Alarm]:
        tried = []
        for probe in probes:
            if cancel.is_set() or job_for(probe.computation, self.environment).unmet_need():
                continue
            try:
                decided = decided_points(probe)
            except Exception as error:
                self.faults.append(
                    f"the reference failed on {probe.computation.function}: {error!r}"
                )
                continue
            if decided:
                code = self.like.framework.lower(replace(probe.plan, is_reusable=True)).text
                inputs = [_listed(point) for point, _ in decided]
                tried.append((probe, decided, Series(code, inputs, probe.operation)))
        batch = [series for _, _, series in tried]
        seconds = run_series([*batch, *besides], self.like, self.servers, cancel)
        for probe, _, series in tried:
            if probe.operation and series.has_hung:
                self._hung.add(probe.operation)
            elif probe.operation and isinstance(series.results.get(0), Outcome):
                self._refused.setdefault(probe.operation, []).append(probe)
        checks = [len(series.results) for series in batch if series.results]
        self.ledger.count(len(checks), sum(checks), framework_s=seconds)
        return [alarm for one in tried for alarm in alarms_of(*one)]

    def examined(self, alarms: Sequence[Alarm], cancel: threading.Event) -> list[Alarm]:
        """The alarms of one probe, with the framework's primitives.

        Where the plain value is off, nothing is learnt from its derivative, so the value's alarm
        takes the place of the derivative's.
        """
        probe, points = alarms[0].probe, [alarm.point for alarm in alarms]
        transform = [name for name in probe.computation.transform if name != "jit"]
        wrappers = [name for name in probe.computation.transform if not order_of([name])]
        plain = replace(
            probe,
            computation=with_transform(probe.computation, wrappers),
            points=[*filter(None, [alarms[0].sound]), *points],
        )
        # The rules that the outermost derivative applies are those of the program below it.
        outermost = next((n for n, name in enumerate(transform) if order_of([name])), None)
        below = (
            transform if outermost is None else transform[:outermost] + transform[outermost + 1 :]
        )
        lists = [self._listing(probe, names) for names in (wrappers, below)]
        off = self.alarms([plain] if probe.order else [], cancel, [x for x in lists if x])
        own, applied = map(_listed_primitives, lists)
        kept = [alarm for alarm in alarms if alarm.point not in [value.point for value in off]]
        ingredients = ingredients_of(probe.plan.program)
        return [
            replace(
                alarm,
                ingredients=ingredients,
                primitives=own,
                applied=applied if alarm.probe.order else own,
            )
            for alarm in (*kept, *off)
        ]

    def _listing(self, probe: Probe, transform: Sequence[str]) -> Series | None:
        plan = make_plan(with_transform(probe.computation, [x for x in transform if x != "jit"]))
        source = self.like.framework.lower_to_primitives(replace(plan, is_reusable=True))
        return Series(source.text, [_listed(probe.points[0])]) if source else None


def _listed(point: Point) -> list[object]:
    return list(point.inputs.values())


def _listed_primitives(series: Series | None) -> frozenset[str]:
    """None are known if the framework cannot list them, or failed in the attempt."""
    text = series and series.results.get(0)
    return frozenset(bytes(map(int, text)).decode().split() if isinstance(text, list) else ())
