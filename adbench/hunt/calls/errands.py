"""Have a worker carry out a list of tasks, in as many processes as their crashes make it take."""

import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adbench.cases.case import DEFAULT_VARIANT
from adbench.engine.job import Job, Options
from adbench.engine.launching import run_worker
from adbench.engine.request import host_files
from adbench.environments.environment import Environment
from adbench.errors import HarnessError, UsageError
from adbench.frameworks.registry import frameworks
from adbench.hunt.calls.target import Target, empty_case
from adbench.hunt.ledger import Ledger
from adbench.process.fork_server import ForkServers
from adbench.process.observation import Event, Observation
from adbench.process.supervisor import Bounds, job_folder

# For `--tests`, and for PyTorch's samples.
_LENT = "pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py", "expecttest"
_LIMITS = "SIGPROF", "SIGALRM"
# A worker hands back what it has after this many time limits, so a hunt that stops loses little.
_LIMITS_IN_A_TURN = 4
_START_S = 300


@dataclass
class Errands:
    target: Target
    environment: Environment
    servers: ForkServers
    ledger: Ledger
    # A folder that outlasts each process.
    scratch: Path

    def reports(
        self,
        wanted: Mapping[str, Any],
        cancel: threading.Event,
        variables: Mapping[str, str] = {},
        until: float | None = None,
    ) -> Iterator[Event]:
        """The worker's own, and one for each task that was too `slow` or `crashed`."""
        done: list[str] = []
        usual_s = _LIMITS_IN_A_TURN * wanted["limit_s"]
        while until is None or (time.monotonic() < until or not done):
            turn_s = usual_s if until is None else max(until - time.monotonic(), 1)
            seen = self._run({**wanted, "done": done, "turn_s": turn_s}, variables, cancel)
            self.ledger.count(framework_s=seen.cpu_s)
            yield from seen.reports
            began, ended = (
                [x[key] for x in seen.reports if key in x] for key in ("began", "ended")
            )
            is_finished = any("is_finished" in report for report in seen.reports)
            if seen.fault or seen.exception or not (began or is_finished):
                raise self._failure(seen)
            if is_finished:
                return
            if began != ended:
                is_slow = seen.timed_out or seen.signal in _LIMITS or seen.status is None
                yield {"slow" if is_slow else "crashed": began[-1]}
            done += began

    def _run(
        self, wanted: Mapping[str, Any], variables: Mapping[str, str], cancel: threading.Event
    ) -> Observation:
        target, case = self.target, empty_case([self.environment.framework], variables)
        job = Job(case, case.variants[DEFAULT_VARIANT], self.environment, Options())
        about = {"target": target.name, "folder": str(target.folder), "is_file": target.is_file}
        about["scratch"] = str(self.scratch)
        bounds = Bounds(
            _START_S + wanted["turn_s"] + 20 * wanted["limit_s"], job.bounds.memory_bytes
        )
        spec, hunt = job.server_spec, {"share": (0, 1), **about, **wanted}
        with self.servers.lend(spec, bounds.start_s, cancel) as server, job_folder() as folder:
            request = {"errand": "calls", "hunt": hunt, "lent": host_files(_LENT)}
            return run_worker(job, folder, server, bounds, cancel, **request)

    def _failure(self, seen: Observation) -> Exception:
        where = f"{self.target.name} on {self.environment.name}"
        framework = frameworks()[self.environment.framework]
        if seen.exception and (package := seen.exception["missing_package"]):
            return UsageError(f"--in: {where} needs {package}; {framework.how_to_install(package)}")
        if not seen.exception:
            return HarnessError(f"{where}: {seen.fault or seen.last_line or seen.signal}")
        return HarnessError(
            f"{where}: {seen.exception['types'][0]}: {seen.exception['message'][:300]}"
        )
