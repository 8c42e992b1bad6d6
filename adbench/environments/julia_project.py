"""Build a Julia project with juliapkg, and find the Python that can load one."""

import json
import os
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from adbench.environments import cache
from adbench.environments.spec import Pin, Spec
from adbench.errors import UsageError

ENZYME_UUID = "7da242da-08ed-463a-9acd-ee780be4f1d9"
# Where Julia has the functions of written-once cases that its standard library lacks.
_COMPANIONS = {
    "LogExpFunctions": {"uuid": "2ab3a3ac-af41-5b50-aa03-7779005ae688"},
    "SpecialFunctions": {"uuid": "276daf66-3868-5448-9aa4-cd146d93841b"},
}

_EXECUTABLE_FILE = "julia-executable"
_RESOLVE = f"""
import juliapkg, pathlib
pathlib.Path({_EXECUTABLE_FILE!r}).write_text(juliapkg.executable(), encoding="utf-8")
"""


def requirements(spec: Spec) -> dict[str, object]:
    """The `juliapkg.json` for a spec. juliacall's own adds PythonCall."""
    enzyme, julia = spec.pin("enzyme"), spec.pin("julia")
    if not enzyme or not enzyme.version or {pin.name for pin in spec.pins} - {"enzyme", "julia"}:
        raise UsageError(
            f"--env: {spec.label!r}: write enzyme==VERSION, with or without julia==VERSION; "
            "for other Julia packages, pass the path of a project that has them"
        )
    packages = {"Enzyme": {"uuid": ENZYME_UUID, "version": _compat(enzyme)}, **_COMPANIONS}
    # Left open, juliapkg takes the newest Julia, which Enzyme often does not support yet.
    return {"julia": _compat(julia) if julia and julia.version else "~1.10", "packages": packages}


def _compat(pin: Pin) -> str:
    # juliapkg accepts "=" only with all three numbers. "~1.10" is any 1.10.x.
    parts = pin.version.split(".")
    if len(parts) > 3 or not all(part.isdigit() for part in parts):
        raise UsageError(f"--env: {pin} is not a Julia release; write it like 1.10 or 0.13.1")
    return ("=" if len(parts) == 3 else "~") + pin.version


def build_project(spec: Spec, say: Callable[[str], None]) -> Path:
    wanted = json.dumps(requirements(spec))

    def build(folder: Path) -> None:
        say(f"Building {spec.label} with juliapkg, which may download Julia and takes minutes")
        (folder / "pyjuliapkg").mkdir()
        (folder / "pyjuliapkg/juliapkg.json").write_text(wanted, encoding="utf-8")
        variables = {**os.environ, "PYTHON_JULIAPKG_PROJECT": str(folder)}
        cache.run_installer(
            [sys.executable, "-P", "-c", _RESOLVE], folder, variables, "juliapkg failed:"
        )

    def usable(folder: Path) -> bool:
        return (julia := built_julia(folder)) is not None and Path(julia).exists()

    return cache.build_once("julia", ",".join(map(str, spec.pins)), build, usable)


def built_julia(project: Path) -> str | None:
    """The Julia that juliapkg chose, if this project is one that adbench built."""
    file = project / _EXECUTABLE_FILE
    return file.read_text(encoding="utf-8") if file.is_file() else None


def bridge_python(pythoncall: str, say: Callable[[str], None]) -> Path:
    """A Python whose juliacall has the version of the project's PythonCall, as it must."""
    from adbench.environments.venv import build_venv

    if metadata.version("juliacall") == pythoncall:
        return Path(sys.executable)
    return build_venv([Pin("juliacall", pythoncall)], [], say)
