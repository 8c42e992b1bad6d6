"""Enzyme.jl, in a Julia project, through juliacall or in a Julia process of its own."""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from adbench import locations
from adbench.environments import cache, julia_project
from adbench.environments.environment import Environment
from adbench.environments.probe import inherited_variables, probe
from adbench.environments.spec import Spec
from adbench.errors import HarnessError
from adbench.once.lowering import Source
from adbench.once.plan import Plan
from adbench.once.to_julia import to_julia
from adbench.runners.protocol import Check, Preparation

_ENTRY = "import ADBenchWorker; exit(ADBenchWorker.main(ARGS))"
_GET_JULIA = (
    "put Julia 1.10 on PATH, or name it in PYTHON_JULIACALL_EXE; conda-forge has it: "
    "micromamba create -p DIR -c conda-forge julia=1.10.4"
)


class EnzymeRunner:
    how_to_add = "Enzyme is not set up: add it with --env enzyme==0.13.46 (a Julia download)."

    def default_spec(self) -> Spec | None:
        named = os.environ.get("PYTHON_JULIACALL_PROJECT")
        for project in [Path(named).absolute()] if named else reversed(cache.built("julia")):
            file = project / "Project.toml"
            if file.is_file() and julia_project.ENZYME_UUID.encode() in file.read_bytes():
                return Spec("installed", path=project)
        return None

    def claims(self, spec: Spec) -> bool:
        if spec.path:
            return (spec.path / "Project.toml").is_file()
        return bool(spec.pin("enzyme") or spec.pin("julia")) and bool(
            julia_project.requirements(spec)
        )

    def prepare(self, spec: Spec, preparation: Preparation) -> Environment:
        project = spec.path or julia_project.build_project(spec, preparation.say)
        julia = julia_project.built_julia(project) or _julia()
        if not julia:
            raise HarnessError(f"Julia was not found; {_GET_JULIA}")
        # The user's own default environment is left out: a case sees only this project.
        load_path = os.pathsep.join(["@", str(locations.JULIA_PACKAGE), "@stdlib"])
        variables = inherited_variables() | {"JULIA_LOAD_PATH": load_path}
        launch = (julia, f"--project={project}", "--startup-file=no", "--color=no", "-e", _ENTRY)
        preparation.say(f"Starting Julia for {spec.label}; the first time, it precompiles")
        found = probe([*launch, "probe"], variables, "this Julia project does not load:")
        command: tuple[str, ...] = launch
        if preparation.julia_bridge == "juliacall":
            if "pythoncall" not in found.packages:
                raise HarnessError(
                    "the project has no PythonCall, which juliacall needs; add it with "
                    'Pkg.add("PythonCall"), or pass --julia-bridge process'
                )
            python = julia_project.bridge_python(found.packages["pythoncall"], preparation.say)
            command = (str(python), "-u", str(locations.WORKER / "launch.py"), "julia_bridge")
            variables |= {
                # With both of these set, juliacall downloads nothing.
                "PYTHON_JULIACALL_EXE": julia,
                "PYTHON_JULIACALL_PROJECT": str(project),
                # Julia's threads need its handlers, and without them a crash has no backtrace.
                "PYTHON_JULIACALL_HANDLE_SIGNALS": "yes",
                "PYTHON_JULIACALL_STARTUP_FILE": "no",
                "JULIA_CONDAPKG_BACKEND": "Null",
            }
            found.roots[str(python.parent.parent)] = "<env>"
        environment = Environment(
            "enzyme",
            spec.label,
            (*command, "job"),
            (*command, "parent", sys.executable, str(locations.WORKER / "launch.py")),
            variables,
            bridge=preparation.julia_bridge,
            **vars(found),
        )
        # Not before the first probe, which does any precompiling.
        preparation.foresee(environment)
        if preparation.julia_bridge == "juliacall":
            failure = "juliacall cannot load this project (--julia-bridge process needs none):"
            probe([*command, "probe"], variables, failure)
        return environment

    def job_variables(self, *, gpu: bool) -> Mapping[str, str]:
        return {}

    def preload(self, code: str, folder: Path) -> tuple[str, ...]:
        return ("Enzyme",) if "Enzyme" in code else ()

    def lower(self, plan: Plan) -> Source:
        return to_julia(plan)

    def encode(self, request: Mapping[str, Any]) -> str:
        return tomli_w.dumps({**request, "warm_up": "Enzyme" in request["code"]})

    def checks(self) -> Iterator[Check]:
        if julia := _julia():
            yield Check("Julia", julia)
        else:
            yield Check("Julia", "not found", f"For a Julia project of your own, {_GET_JULIA}")


def _julia() -> str | None:
    found = shutil.which(os.environ.get("PYTHON_JULIACALL_EXE") or "julia")
    return found and str(Path(found).absolute())
