"""Read releases and their bounds from the registries that Julia installs packages from."""

import tarfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from adbench.environments.cache import run_installer
from adbench.environments.release import Release
from adbench.errors import HarnessError
from adbench.frameworks.julia import installation

# A new depot gets the General registry. One that cannot be updated is used as it is.
_LOCATE = """
import Pkg
if ARGS == ["update"]
    isempty(Pkg.Registry.reachable_registries()) && Pkg.Registry.add("General")
    try Pkg.Registry.update() catch end
end
foreach(each -> println("registry ", each.path), Pkg.Registry.reachable_registries())
"""


@dataclass(frozen=True)
class Range:
    """As a registry writes it: "0.13", "1.3.0-1" or "*". Each end is a prefix of a version."""

    low: tuple[int, ...]
    high: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> "Range":
        ends = [
            () if end.strip() == "*" else tuple(map(int, end.split("."))) for end in text.split("-")
        ]
        return cls(ends[0], ends[-1])

    def __contains__(self, version: Version) -> bool:
        numbers = (*version.release, 0, 0)
        return self.low <= numbers[: len(self.low)] and numbers[: len(self.high)] <= self.high


@dataclass(frozen=True)
class Package:
    name: str
    uuid: str
    # Oldest first.
    releases: Sequence[Release]
    # For each range of its releases, the ranges that they accept of Julia and other packages.
    compat: Sequence[tuple[Range, str, Sequence[Range]]]

    def bounds(self, version: Version, on: str) -> Sequence[Range]:
        """Empty if that release sets none."""
        found = (ranges for own, name, ranges in self.compat if name == on and version in own)
        return next(found, ())

    def accepts(self, version: Version, other: str, its_version: Version) -> bool:
        bounds = self.bounds(version, other)
        return not bounds or any(its_version in bound for bound in bounds)

    def floor(self, version: Version, on: str) -> tuple[int, ...]:
        """The oldest version of another package that this release accepts, in three numbers."""
        return (*min((bound.low for bound in self.bounds(version, on)), default=()), 0, 0, 0)[:3]


class Registries:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths
        self._open = cache(_open)

    @classmethod
    def of(cls, julia: str) -> "Registries":
        """Those of the user's depots, brought up to date."""
        update = [] if installation.is_offline() else ["update"]
        output = run_installer(
            [julia, "--startup-file=no", "--compile=min", "-e", _LOCATE, *update],
            Path.cwd(),
            installation.installer_variables(),
            "Julia could not get its package registry; check the network and JULIA_PKG_SERVER:",
        )
        lines = [line for line in output.splitlines() if line.startswith("registry ")]
        return cls([Path(line.removeprefix("registry ")) for line in lines])

    def find(self, name: str) -> Package | None:
        """The package of this name, in any case of letters, from every registry that has it."""
        releases: dict[Version, Release] = {}
        compat: list[tuple[Range, str, Sequence[Range]]] = []
        identity = None
        for path in self._paths:
            try:
                for found, versions, bounds in self._entries(path, name):
                    if found == (identity := identity or found):
                        releases |= {release.version: release for release in _releases(versions)}
                        compat += _compat(bounds)
            except (OSError, ValueError, KeyError, tarfile.TarError) as error:
                raise HarnessError(f"cannot read the Julia registry {path}: {error}") from None
        return identity and Package(*identity, [releases[v] for v in sorted(releases)], compat)

    def get(self, name: str) -> Package:
        if package := self.find(name):
            return package
        raise HarnessError(f"Julia's registries have no package named {name!r}")

    def _entries(self, path: Path, name: str) -> Iterator[tuple[tuple[str, str], Any, Any]]:
        read = self._open(path)
        for uuid, entry in read("Registry.toml").get("packages", {}).items():
            if entry["name"].lower().replace("_", "-") == name.lower().replace("_", "-"):
                versions, compat = (
                    read(f"{entry['path']}/{n}.toml") for n in ("Versions", "Compat")
                )
                yield (entry["name"], uuid), versions, compat


def _open(path: Path) -> Callable[[str], dict[str, Any]]:
    """A reader of a registry's files. It is a folder, or a TOML file that names an archive."""
    packed = None if path.is_dir() else _unpack(path)

    @cache
    def read(name: str) -> dict[str, Any]:
        if packed is not None:
            return tomllib.loads(packed.get(name, b"").decode())
        return tomllib.loads((path / name).read_text("utf-8")) if (path / name).exists() else {}

    return read


def _unpack(stub: Path) -> dict[str, bytes]:
    # Unlike tarfile, it reads Zstandard, which newer Julias use, as well as gzip.
    import pyarrow

    path = stub.parent / tomllib.loads(stub.read_text("utf-8"))["path"]
    wanted, files = ("Registry.toml", "/Versions.toml", "/Compat.toml"), {}
    with pyarrow.input_stream(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if member.name.endswith(wanted) and (file := archive.extractfile(member)):
                files[member.name.removeprefix("./")] = file.read()
    return files


def _releases(versions: dict[str, Any]) -> Iterator[Release]:
    for text, facts in versions.items():
        with suppress(InvalidVersion):
            yield Release(Version(text), yanked=facts.get("yanked", False))


def _compat(table: dict[str, Any]) -> Iterator[tuple[Range, str, Sequence[Range]]]:
    for own, bounds in table.items():
        for name, texts in bounds.items():
            ranges = [texts] if isinstance(texts, str) else texts
            yield Range.parse(own), name, list(map(Range.parse, ranges))
