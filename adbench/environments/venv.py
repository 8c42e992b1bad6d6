"""Build a Python environment with uv, from the packages of its release's day."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from uv import find_uv_bin

from adbench.environments import cache, index
from adbench.environments.release import Release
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
        variables = index.uv_variables()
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
        if fault := mismatch(folder, pins, also):
            raise HarnessError(fault)

    def usable(folder: Path) -> bool:
        return (folder / "bin/python").exists() and not mismatch(folder, pins, also)

    return cache.build_once("python", name, build, usable) / "bin/python"


def mismatch(venv: Path, pins: Sequence[Pin], also: Sequence[str]) -> str | None:
    """How a venv differs from what was asked for. uv only warns of an extra that does not exist."""
    sites = [str(site) for site in venv.glob("lib/*/site-packages")]
    for pin in [*pins, *(Pin(Requirement(text).name) for text in also)]:
        if pin.name == "python":
            continue
        found = next(iter(metadata.distributions(name=pin.name, path=sites)), None)
        if found is None:
            return f"uv did not install {pin.name}; check your UV_* variables and uv.toml"
        if pin.version and not SpecifierSet(f"=={pin.version}").contains(found.version, True):
            return f"uv installed {pin.name} {found.version}; check your UV_* variables and uv.toml"
        offered = sorted(map(canonicalize_name, found.metadata.get_all("Provides-Extra") or []))
        for extra in pin.extras:
            if canonicalize_name(extra) not in offered:
                return (
                    f"{pin.name} {found.version} has no extra {extra!r}; "
                    f"it has {', '.join(offered) or 'none'}"
                )
    return None


def packages_day(pinned: Sequence[Release]) -> str:
    dates = [release.uploaded for release in pinned if release.uploaded]
    if not pinned:
        raise HarnessError("only Python is pinned; pin a package too, as in NAME==VERSION")
    if len(dates) < len(pinned):
        raise HarnessError(
            "the package index gives no upload dates; name one that serves JSON pages in "
            "UV_DEFAULT_INDEX, or build a venv yourself and pass its path"
        )
    return (max(dates) + SETTLING_TIME).date().isoformat()


def choose_python(pinned: Sequence[Release]) -> str:
    for minor in _PREFERRED_MINOR, *range(9, 30):
        # A late patch release, so that ">=3.11.4" counts as support for 3.11.
        if all(f"3.{minor}.99" in release.python for release in pinned):
            return f"3.{minor}"
    raise HarnessError("no one Python supports all of these releases")
