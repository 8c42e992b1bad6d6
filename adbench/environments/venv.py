"""Build a Python environment with uv, from the packages of its release's day."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from uv import find_uv_bin

from adbench.environments import cache, index
from adbench.environments.spec import Pin
from adbench.errors import HarnessError

SETTLING_TIME = timedelta(weeks=2)
_PREFERRED_MINOR = 11


def build_venv(
    pins: Sequence[Pin],
    also: Sequence[str],
    say: Callable[[str], None],
    days: Mapping[str, str] = {},
    options: Callable[[], Sequence[str]] = tuple,
) -> Path:
    """The Python of a cached environment that holds `pins`, and the packages `also`.

    Unpinned packages are as they stood on a day that the pins decide, or that `days` has for them.
    `options` is called just before installing, and gives further arguments for uv.
    """
    name = ",".join(map(str, sorted(pins)))

    def build(folder: Path) -> None:
        pinned = [
            index.find_release(pin.name, pin.version)
            for pin in pins
            if pin.version and pin.name != "python"
        ]
        python = next((p.version for p in pins if p.name == "python"), "") or choose_python(pinned)
        day = days.get(name) or packages_day(pinned)
        say(f"Building {name} on Python {python}, with the packages of {day}")
        variables = dict(os.environ)
        if url := index.configured_index():
            variables["UV_DEFAULT_INDEX"] = url
        cache.run_installer(
            [find_uv_bin(), "venv", "--no-project", "--python", python, "."],
            folder,
            variables,
            f"Python {python} is missing, and uv could not download it. Put python{python} on "
            f"PATH; conda-forge has it: micromamba create -p DIR -c conda-forge python={python}",
        )
        install = [find_uv_bin(), "pip", "install", "--python", str(folder / "bin/python")]
        wanted = [str(pin) for pin in pins if pin.name != "python"]
        cache.run_installer(
            [*install, "--exclude-newer", f"{day}T23:59:59Z", *options(), *wanted, *also],
            folder,
            variables,
            "uv could not install the packages:",
        )

    folder = cache.build_once("python", name, build, lambda f: (f / "bin/python").exists())
    return folder / "bin/python"


def packages_day(pinned: Sequence[index.Release]) -> str:
    dates = [release.uploaded for release in pinned if release.uploaded]
    if not pinned:
        raise HarnessError("only Python is pinned; pin a package too, as in NAME==VERSION")
    if len(dates) < len(pinned):
        raise HarnessError(
            "the package index gives no upload dates; name one that serves JSON pages in "
            "UV_DEFAULT_INDEX, or build a venv yourself and pass its path"
        )
    return (max(dates) + SETTLING_TIME).date().isoformat()


def choose_python(pinned: Sequence[index.Release]) -> str:
    for minor in _PREFERRED_MINOR, *range(9, 30):
        # A late patch release, so that ">=3.11.4" counts as support for 3.11.
        if all(f"3.{minor}.99" in release.python for release in pinned):
            return f"3.{minor}"
    raise HarnessError("no one Python supports all of these releases")
