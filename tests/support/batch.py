"""Run many generated programs in one process, through the real workers, and judge each.

A process for each would spend nearly all its time starting up. The benchmark uses this too.
"""

import json
import tempfile
from pathlib import Path

from adbench import locations
from adbench.cases.case import Case, Code, Variant
from adbench.cases.schema import Settings
from adbench.engine.job import Job, Options
from adbench.engine.request import request_for
from adbench.judging.outcomes import examine
from adbench.language.schema import Computation
from adbench.process.observation import Observation
from adbench.process.supervisor import CHANNEL_FILE, Bounds, supervise
from adbench.reference.tolerance import Tolerance
from adbench.reference.written_once import WrittenOnce

# For each program, but for the first in Julia, which also compiles Enzyme.
LIMIT_S = 90

DRIVERS = {
    "python": f"""if True:
        import signal, sys
        sys.path.insert(0, {str(locations.PACKAGE)!r})
        from worker import gauges, job
        sys.path.pop(0)
        _, framework, *requests = sys.argv
        for request in requests:
            signal.alarm({LIMIT_S})
            try:
                job.main(framework, request)
            except SystemExit:
                pass
            # Compiled operations are worth keeping, until they near the limit on mappings.
            if "jax" in sys.modules and sys.platform == "linux" and gauges._mappings() > 55_000:
                sys.modules["jax"].clear_caches()
    """,
    "julia": f"""import ADBenchWorker
        for (number, request) in enumerate(copy(ARGS))
            ccall(:alarm, Cuint, (Cuint,), number == 1 ? 240 : {LIMIT_S})
            ADBenchWorker.main(["job", request])
        end""",
}


def make_job(table, environment):
    computation = Computation.model_validate(table)
    once = WrittenOnce(computation, Tolerance(), None)
    code = {environment.framework: Code("once", Path("computation"), "", {})}
    variant = Variant("default", Settings(computation=computation), code, once=once)
    return Job(Case("random", Path(), "", {}), variant, environment, Options(LIMIT_S))


def run_batch(jobs, plain=True):
    """An (observation, finding) for each job. After a crash, a new process takes the rest."""
    environment, results = jobs[0].environment, []
    framework = jobs[0].framework
    launch = (
        [environment.command[0], "-c", DRIVERS["python"], framework.modules[0]]
        if environment.language == "python"
        else [*environment.command[:-2], DRIVERS["julia"]]
    )
    variables = {**environment.variables, **framework.device_variables(gpu=False)}
    while waiting := jobs[len(results) :]:
        with tempfile.TemporaryDirectory() as name:
            requests = [Path(name, f"{n}.request") for n in range(len(waiting))]
            for job, file in zip(waiting, requests, strict=True):
                request = request_for(job, f"{file}.{CHANNEL_FILE}")
                file.write_text(
                    framework.encode(request if plain else request | {"wants_plain": False})
                )
            command = [*launch, *map(str, requests)]
            whole = supervise(command, variables, Path(name), Bounds(3600, 2**34, 3600))
            for job, file in zip(waiting, requests, strict=True):
                events = Path(f"{file}.{CHANNEL_FILE}")
                if not events.exists() and job is not waiting[0]:
                    break
                seen = Observation(status=0)
                seen.feed(events.read_bytes() if events.exists() else b"")
                died = seen.phase != "exit" and not (seen.exception or seen.fault)
                if died:
                    seen.status, seen.log = (
                        (None if whole.signal == "SIGALRM" else whole.status),
                        whole.log,
                    )
                results.append((seen, examine(job.variant, framework, job.bounds, seen)[0]))
                if died:
                    break
    return results


def explain(job, finding):
    table = job.variant.settings.computation.model_dump(exclude_defaults=True)
    return f"{finding.outcome}: {finding.message[:400]}\n{json.dumps(table)}"
