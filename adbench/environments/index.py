"""Releases of a package, from the simple pages of the indexes that uv would use."""

import os
import re
import tomllib
from contextlib import suppress
from functools import cache
from pathlib import Path

import pypi_simple
import requests
from packaging.specifiers import InvalidSpecifier, Specifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from pydantic import BaseModel, Field, ValidationError
from requests.adapters import HTTPAdapter, Retry

from adbench import tomlfile
from adbench.environments.config import extra_indexes
from adbench.environments.release import Release, pick
from adbench.errors import HarnessError

_RETRY = Retry(total=3, backoff_factor=0.2, status_forcelist=(408, 429, 500, 502, 503, 504))


class _Index(BaseModel, frozen=True):
    url: str
    name: str = ""
    default: bool = False
    explicit: bool = False

    @classmethod
    def parse(cls, text: str) -> "_Index":
        """`URL`, or `NAME=URL`."""
        named = re.fullmatch(r"([\w.-]+)=(.+)", text)
        return cls(name=named[1], url=named[2]) if named else cls(url=text)

    def credentials(self) -> tuple[str, str] | None:
        prefix = "UV_INDEX_" + re.sub(r"\W", "_", self.name).upper()
        user, password = (os.environ.get(f"{prefix}_{key}", "") for key in ("USERNAME", "PASSWORD"))
        return (user, password) if user or password else None


class _UvConfig(BaseModel):
    index: list[_Index] = []
    index_url: str = Field("", alias="index-url")
    extra_index_url: list[str] = Field([], alias="extra-index-url")


def uv_variables() -> dict[str, str]:
    """The user's variables, with pip's mirror under uv's name unless uv has one of its own."""
    variables = dict(os.environ)
    names = "UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL"
    if default := next(filter(None, map(variables.get, names)), None):
        variables["UV_DEFAULT_INDEX"] = default
    if extra := extra_indexes():
        variables["UV_INDEX"] = " ".join([*extra, variables.get("UV_INDEX", "")]).strip()
        # An index of nightlies has a package's name, but not its releases.
        variables.setdefault("UV_INDEX_STRATEGY", "unsafe-first-match")
    return variables


def default_index() -> str:
    """The URL of PyPI, or of the mirror that replaces it."""
    return _indexes()[-1].url


def _indexes() -> tuple[_Index, ...]:
    """In uv's order: those of the variables, those of `uv.toml`, and last the default one."""
    variables = uv_variables()
    extra = [variables.get(name, "") for name in ("UV_INDEX", "UV_EXTRA_INDEX_URL")]
    first = [_Index.parse(text) for text in " ".join(extra).split()]
    defaults = [_Index.parse(variables.get("UV_DEFAULT_INDEX", ""))]
    for config in map(_read_config, _config_files()):
        first += [index for index in config.index if not (index.default or index.explicit)]
        first += map(_Index.parse, config.extra_index_url)
        defaults += [index for index in config.index if index.default]
        defaults.append(_Index(url=config.index_url))
    defaults.append(_Index(url=pypi_simple.PYPI_SIMPLE_ENDPOINT))
    return *first, next(index for index in defaults if index.url)


def _config_files() -> list[Path]:
    home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    named = os.environ.get("UV_CONFIG_FILE")
    files = [Path(named)] if named else [home / "uv/uv.toml", Path("/etc/uv/uv.toml")]
    return [file for file in files if file.is_file()]


def _read_config(file: Path) -> _UvConfig:
    try:
        return _UvConfig.model_validate(tomllib.loads(tomlfile.read_text(file)))
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(f"{file}: not valid TOML: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise HarnessError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def releases(package: str) -> tuple[Release, ...]:
    """From `adbench.toml`'s extra indexes, and the first other with the package. Oldest first."""
    extra, found = [*map(_Index.parse, extra_indexes())], list[tuple[Release, ...]]()
    for index in _indexes():
        with suppress(pypi_simple.NoSuchProjectError):
            found.append(_releases(index, package))
            if index not in extra:
                break
    if not found:
        raise HarnessError(f"the package index has no package named {package!r}")
    by_version = {release.version: release for one in reversed(found) for release in one}
    return tuple(by_version[version] for version in sorted(by_version))


@cache
def _releases(index: _Index, package: str) -> tuple[Release, ...]:
    files: dict[Version, list[pypi_simple.DistributionPackage]] = {}
    for file in _page(index, package).packages:
        with suppress(InvalidVersion):
            files.setdefault(Version(file.version or ""), []).append(file)
    return tuple(
        Release(
            version,
            uploaded=min((f.upload_time for f in group if f.upload_time), default=None),
            python=_pythons(group[0].requires_python or ""),
            yanked=all(f.is_yanked for f in group),
        )
        for version, group in sorted(files.items())
    )


def _page(index: _Index, package: str) -> pypi_simple.ProjectPage:
    accept = pypi_simple.ACCEPT_JSON_PREFERRED
    try:
        with pypi_simple.PyPISimple(index.url, index.credentials(), accept=accept) as client:
            for scheme in "http://", "https://":
                client.s.mount(scheme, HTTPAdapter(max_retries=_RETRY))
            return client.get_project_page(package, timeout=60)
    except (OSError, ValueError, pypi_simple.UnsupportedRepoVersionError) as error:
        # The error's own text is left out, since an index's URL may hold a password.
        answer = error.response if isinstance(error, requests.HTTPError) else None
        cause = type(error).__name__ if answer is None else f"status {answer.status_code}"
        raise HarnessError(
            f"cannot read the package index's page for {package} ({cause}); "
            "check the network, or name a mirror in UV_DEFAULT_INDEX"
        ) from None


def _pythons(requires: str) -> SpecifierSet:
    """Old releases have faulty ranges. `>=3.6.*` means `>=3.6`, and other faults are left out."""
    clauses = []
    for operator, version in re.findall(r"([<>=!~]=?)\s*(\d[\w.*]*)", requires):
        bound = version if operator in ("==", "!=") else version.rstrip(".*")
        with suppress(InvalidSpecifier):
            clauses.append(str(Specifier(operator + bound)))
    return SpecifierSet(",".join(clauses))


def find_release(package: str, version: str) -> Release:
    return pick(package, releases(package), version)
