"""Build a Julia project with juliapkg, and find the Python that can load one."""

import os
import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from adbench.environments import cache
from adbench.environments.spec import Pin, Spec

_EXECUTABLE_FILE = "julia-executable"
_RESOLVE = f"""
import juliapkg, pathlib
pathlib.Path({_EXECUTABLE_FILE!r}).write_text(juliapkg.executable(), encoding="utf-8")
"""


def build(spec: Spec, wanted: str, say: Callable[[str], None]) -> Path:
    """The cached project for a SPEC. `wanted` is the text of its `juliapkg.json`."""

    def install(folder: Path) -> None:
        say(f"Building {spec.label} with juliapkg, which may download Julia and takes minutes")
        (folder / "pyjuliapkg").mkdir()
        (folder / "pyjuliapkg/juliapkg.json").write_text(wanted, encoding="utf-8")
        variables = {**os.environ, "PYTHON_JULIAPKG_PROJECT": str(folder)}
        cache.run_installer(
            [sys.executable, "-P", "-c", _RESOLVE], folder, variables, "juliapkg failed:"
        )

    def usable(folder: Path) -> bool:
        return (julia := built_julia(folder)) is not None and Path(julia).exists()

    return cache.build_once("julia", ",".join(map(str, sorted(spec.pins))), install, usable)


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
