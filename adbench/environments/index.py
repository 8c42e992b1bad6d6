"""Releases of a package, from the configured index's simple page."""

import os
import tomllib
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

import pypi_simple
import requests
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from adbench import tomlfile
from adbench.errors import HarnessError


@dataclass(frozen=True)
class Release:
    version: Version
    uploaded: datetime | None
    python: SpecifierSet
    yanked: bool


def configured_index() -> str | None:
    """The index that uv's or pip's variables name, or else the user's `uv.toml`."""
    for variable in "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL":
        if url := os.environ.get(variable):
            return url
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for file in os.environ.get("UV_CONFIG_FILE"), home / "uv/uv.toml", "/etc/uv/uv.toml":
        if file and Path(file).is_file():
            try:
                config = tomllib.loads(tomlfile.read_text(Path(file)))
            except tomllib.TOMLDecodeError as error:
                raise HarnessError(f"{file}: not valid TOML: {error}") from None
            defaults = (index["url"] for index in config.get("index", []) if index.get("default"))
            if url := next(defaults, config.get("index-url")):
                return str(url)
    return None


def releases(package: str) -> tuple[Release, ...]:
    """Oldest version first."""
    return _releases(configured_index() or pypi_simple.PYPI_SIMPLE_ENDPOINT, package)


@cache
def _releases(index: str, package: str) -> tuple[Release, ...]:
    try:
        with pypi_simple.PyPISimple(index, accept=pypi_simple.ACCEPT_JSON_PREFERRED) as client:
            page = client.get_project_page(package, timeout=60)
    except pypi_simple.NoSuchProjectError:
        raise HarnessError(f"the package index has no package named {package!r}") from None
    except (requests.RequestException, ValueError) as error:
        # The error's own text is left out, since an index's URL may hold a password.
        raise HarnessError(
            f"cannot read the package index's page for {package} ({type(error).__name__}); "
            "check the network, or name a mirror in UV_DEFAULT_INDEX"
        ) from None
    files: dict[Version, list[pypi_simple.DistributionPackage]] = {}
    for file in page.packages:
        try:
            files.setdefault(Version(file.version or ""), []).append(file)
        except InvalidVersion:
            continue
    return tuple(
        Release(
            version,
            uploaded=min((f.upload_time for f in group if f.upload_time), default=None),
            python=SpecifierSet(group[0].requires_python or ""),
            yanked=all(f.is_yanked for f in group),
        )
        for version, group in sorted(files.items())
    )


def find_release(package: str, version: str) -> Release:
    known, wanted = releases(package), Version(version)
    for release in known:
        if release.version == wanted:
            return release
    nearest = [r for r in known if r.version < wanted][-1:]
    nearest += [r for r in known if r.version > wanted][:1]
    raise HarnessError(
        f"{package} has no release {version}; the nearest: "
        + (", ".join(str(release.version) for release in nearest) or "none")
    )
