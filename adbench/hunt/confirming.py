"""Make an alarm as simple as it will go, confirm it alone in a fresh process, and describe it."""

import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from packaging.version import Version

from adbench import locations
from adbench.cases import attribution
from adbench.cases.case import DEFAULT_VARIANT, Case, Variant
from adbench.cases.schema import INTENDED, Settings
from adbench.engine.execution import execute_once
from adbench.engine.job import Job, Options
from adbench.environments.environment import Environment
from adbench.frameworks.registry import frameworks
from adbench.hunt.alarms import Alarm
from adbench.hunt.causes import Cause
from adbench.hunt.probes import with_transform
from adbench.hunt.recognition import known_as
from adbench.judging.signature import pattern_for
from adbench.language.points import Region
from adbench.language.schema import Computation
from adbench.outcome import FAILURES, Outcome
from adbench.process.fork_server import ForkServers
from adbench.reference.tolerance import Tolerance
from adbench.reference.written_once import WrittenOnce
from adbench.results.row import Row
from adbench.terminal import one_line

_NO_RULE = re.compile(
    r"not ?implemented|not support|unsupported|NoDerivative|No (augmented|reverse|forward)"
    r"|could not compute the adjoint",
    re.I,
)
_WHAT = ["value", "derivative", "second derivative", "third derivative", "fourth derivative"]
_LONGEST_IN_TITLE = 70
_HOW = {
    Outcome.WRONG: "is wrong",
    Outcome.NONFINITE: "is not finite",
    Outcome.ERROR: "raises",
    Outcome.CRASH: "crashes",
    Outcome.TIMEOUT: "does not finish",
}

Table = dict[str, Any]

ANY_GRADIENT = Computation(function="x", transform=["grad"], inputs={"x": 1.0})


def case_for(computation: Computation) -> Case:
    # There is no such file, but its folder must exist, and hold no modules.
    path, once = locations.CORPUS / "hunt.toml", WrittenOnce(computation, Tolerance(), None)
    variant = Variant(DEFAULT_VARIANT, Settings(computation=computation), {}, once=once)
    variant = attribution.with_code(variant, attribution.written_once(path), None)
    return Case("hunt", path, "", {DEFAULT_VARIANT: variant})


def job_for(computation: Computation, environment: Environment) -> Job:
    case, limit = case_for(computation), frameworks()[environment.framework].hang_s
    return Job(case, case.variants[DEFAULT_VARIANT], environment, Options(limit))


def screening_job(computation: Computation, environment: Environment) -> Job:
    """A job that is quicker to compile. What it shows is only an alarm."""
    quick = {**frameworks()[environment.framework].hunt_variables, **environment.variables}
    return job_for(computation, replace(environment, variables=quick))


@dataclass
class Confirmation:
    """For one alarm. `environments` are those of its framework."""

    environment: Environment
    environments: Sequence[Environment]
    servers: ForkServers
    cancel: threading.Event
    cpu_s: float = field(default=0.0, init=False)

    def row_of(self, job: Job, *, fresh: bool = False) -> Row:
        row, _ = execute_once(job, "hunt", self.cancel, None if fresh else self.servers)
        self.cpu_s += row.get("cpu_s") or 0
        return row

    def everywhere(self, job: Job, outcome: str) -> tuple[Row, Table, list[Table]] | None:
        """If a fresh process fails so too: its row, facts for hunt.json, and the known failures."""
        if (row := self.row_of(job, fresh=True))["outcome"] != outcome:
            return None
        rows = [
            (
                other,
                row if other is self.environment else self.row_of(replace(job, environment=other)),
            )
            for other in self.environments
        ]
        failing = [(other, r) for other, r in rows if r["outcome"] in FAILURES]
        passing = [other for other, r in rows if r["outcome"] == Outcome.PASS]
        facts = {
            "fails_on": [other.name for other, _ in failing],
            "passes_on": [other.name for other in passing],
            "regression": any(_release(a) < _release(b) for a in passing for b, _ in failing),
        }
        return row, facts, [_known(other, r) for other, r in failing]


@dataclass
class Confirmer(Confirmation):
    """For an alarm in a written-once program."""

    alarm: Alarm

    def simplest(self) -> tuple[Computation, Cause] | None:
        """The plainest form that fails alone in the same way, in a warm process."""
        for computation in self._forms():
            row = self.row_of(screening_job(computation, self.environment))
            if row["outcome"] == self.alarm.outcome:
                return computation, self._cause(row)
        return None

    def confirmed(self, computation: Computation) -> tuple[Cause, Table, Table] | None:
        """If a fresh process fails too: the cause, more facts for hunt.json, and the case."""
        alarm, environment = self.alarm, self.environment
        if not (found := self.everywhere(job_for(computation, environment), alarm.outcome)):
            return None
        row, spread, known = found
        label = "accuracy_loss" if alarm.is_slight else "defect"
        if alarm.outcome == Outcome.ERROR and _NO_RULE.search(row["message"] + row["signature"]):
            label = "missing_rule"
        like, is_intended = known_as(alarm, environment, label)
        label = INTENDED if is_intended else label
        title, message = self._title(computation), one_line(row["message"], 200)
        facts = {"label": label, "known_as": like, "title": title, "message": message, **spread}
        truth, limit = row["reference"] or [], frameworks()[environment.framework].hang_s
        shown = truth[0] if len(truth) == 1 else truth[:12]
        note = f"On {environment.name}: {message.partition('; the error')[0].rstrip('.')}."
        return (
            self._cause(row),
            facts,
            {
                "title": title,
                "label": label,
                "note": note + f" The right value {'starts' if len(truth) > 12 else 'is'} {shown}.",
                "framework": environment.framework,
                "computation": computation.model_dump(exclude_defaults=True),
                "limits": {"timeout": limit} if alarm.outcome == Outcome.TIMEOUT else None,
                "known": known,
                "variants": self._control(computation),
            },
        )

    def _cause(self, row: Row) -> Cause:
        signature = None if row["signature_weak"] else row["signature"]
        return self.alarm.cause(self.environment.framework, signature)

    def _forms(self) -> Iterator[Computation]:
        whole = self.alarm.probe.at(self.alarm.point.inputs)
        eager = [name for name in whole.transform if name != "jit"]
        for name in whole.wrt if len(whole.wrt) > 1 and eager and "vmap" not in eager else ():
            yield with_transform(whole, eager).model_copy(update={"wrt": [name]})
        if eager != whole.transform:
            yield whole.model_copy(update={"transform": eager})
        yield whole

    def _control(self, computation: Computation) -> Table | None:
        choices: list[Table] = []
        if "jit" in computation.transform:
            eager = {"transform": [name for name in computation.transform if name != "jit"]}
            note = "Control: the same without jit."
            choices.append({"workaround": True, "note": note, "computation": eager})
        if sound := self.alarm.sound:
            note = "Control: the same at another point."
            choices.append({"note": note, "computation": {"inputs": dict(sound.inputs)}})
        if self.alarm.probe.order and not computation.tangents and computation.cotangent is None:
            maps = {"transform": [name for name in computation.transform if name == "vmap"]}
            choices.append({"note": "Control: the plain value.", "computation": maps})
        for control in choices:
            job = job_for(computation.model_copy(update=control["computation"]), self.environment)
            if self.row_of(job)["outcome"] == Outcome.PASS:
                return {"control": control}
        return None

    def _title(self, computation: Computation) -> str:
        alarm, inputs, order = self.alarm, computation.inputs, self.alarm.probe.order
        function = computation.function
        if "\n" in function or len(function) > _LONGEST_IN_TITLE:
            function = f"a program with {', '.join(alarm.probe.operations)}"
        by = " and ".join(computation.wrt or list(inputs)[:1])
        where = ", ".join(f"{name} = {x:g}" for name, x in inputs.items() if not np.ndim(x))
        if any(map(np.ndim, inputs.values())):
            where = {Region.SPECIAL: "a special array", Region.TAIL: "an extreme array"}.get(
                alarm.point.region, "an ordinary array"
            )
        wrappers = [name for name in ("jit", "vmap") if name in computation.transform]
        words = [
            f"The {_WHAT[order]} of {function}",
            f"by {by}" if len(inputs) > 1 and order > 0 else "",
            _HOW[alarm.outcome],
            f"at {where}" if alarm.outcome != Outcome.ERROR or alarm.sound is not None else "",
            f"in {computation.dtype}" if computation.dtype != "float64" else "",
            f"under {' and '.join(wrappers)}" if wrappers else "",
        ]
        return " ".join(filter(None, words))


def _release(environment: Environment) -> Version:
    return Version(environment.version or "0")


def _known(environment: Environment, row: Row) -> dict[str, Any]:
    known = {"when": {environment.package: f"=={environment.version}"}, "outcome": row["outcome"]}
    return known if row["signature_weak"] else known | {"signature": pattern_for(row["signature"])}
