"""JAX and Equinox, in a Python environment."""

import ast
import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from adbench import locations
from adbench.cases.code import parse_python
from adbench.environments.environment import Environment
from adbench.environments.probe import inherited_variables, probe
from adbench.environments.spec import Spec
from adbench.once.lowering import Source
from adbench.once.plan import Plan
from adbench.once.to_jax import to_jax
from adbench.runners.protocol import Check, Preparation

# Importing one of these sets nothing that a later import reads.
_INERT = sys.stdlib_module_names | {"equinox", "jax", "jaxlib", "numpy", "scipy"}


class JaxRunner:
    how_to_add = "Add JAX with --env jax==VERSION."

    def default_spec(self) -> Spec | None:
        return Spec("installed", path=Path(sys.executable))

    def claims(self, spec: Spec) -> bool:
        return spec.path is None or _python_at(spec.path) is not None

    def prepare(self, spec: Spec, preparation: Preparation) -> Environment:
        if spec.path:
            python = _python_at(spec.path)
        else:
            from adbench.environments.venv import build_venv

            # The extra brings the jaxlib that the release asks for.
            python = build_venv(spec.pins, ["jax[cpu]", "equinox"], preparation.say)
        launch = (str(python), "-u", str(locations.WORKER / "launch.py"))
        variables = inherited_variables() | {
            # JAX's own frames tell one failure from another, and its assertion from the case's.
            "JAX_TRACEBACK_FILTERING": "off",
            # Jobs share a GPU, and each would otherwise reserve most of it.
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "PYTHONUTF8": "1",
        }
        commands = (*launch, "jax_job"), (*launch, "jax_parent")
        unprobed = Environment("jax", spec.label, *commands, variables)
        preparation.foresee(unprobed)
        found = probe([*launch, "jax_probe"], variables, "JAX does not start in this Python:")
        return replace(unprobed, **vars(found))

    def job_variables(self, *, gpu: bool) -> Mapping[str, str]:
        return {} if gpu else {"JAX_PLATFORMS": "cpu"}

    def preload(self, code: str, folder: Path) -> tuple[str, ...]:
        imported = set() if _shadows_a_package(folder) else _leading_imports(code)
        # Equinox imports JAX.
        return tuple(name for name in ("equinox", "jax") if name in imported)[:1]

    def lower(self, plan: Plan) -> Source:
        return to_jax(plan)

    def encode(self, request: Mapping[str, Any]) -> str:
        return json.dumps(request)

    def checks(self) -> Iterator[Check]:
        from uv import find_uv_bin

        for version, releases in ("3.11", "JAX up to 0.10"), ("3.12", "JAX 0.11 and later"):
            find = [find_uv_bin(), "python", "find", "--no-project", version]
            if subprocess.run(find, capture_output=True).returncode == 0:
                yield Check(f"Python {version}", f"found; it builds {releases}")
            else:
                yield Check(
                    f"Python {version}",
                    f"not found; it builds {releases}",
                    f"uv will try to download it. Failing that, put python{version} on PATH: "
                    f"micromamba create -p DIR -c conda-forge python={version}",
                )


def _leading_imports(code: str) -> set[str]:
    """The packages imported before the first statement that might set a variable for them."""
    found: set[str] = set()
    for statement in parse_python(code).body:
        match statement:
            case ast.Expr(ast.Constant()):
                continue
            case ast.Import(aliases):
                names = {alias.name.partition(".")[0] for alias in aliases}
            case ast.ImportFrom(str(module), _, 0):
                names = {module.partition(".")[0]}
            case _:
                break
        if not names <= _INERT:
            break
        found |= names
    return found


@lru_cache(64)
def _shadows_a_package(folder: Path) -> bool:
    """A script in a checkout of JAX imports that checkout."""
    return any(entry.name.removesuffix(".py") in _INERT for entry in folder.iterdir())


def _python_at(path: Path) -> Path | None:
    python = path / "bin/python" if path.is_dir() else path
    return python if python.is_file() and os.access(python, os.X_OK) else None
