"""The SPEC of `--env`: pins, a path, or a name from `adbench.toml`."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pydantic import BeforeValidator

from adbench import tomlfile
from adbench.errors import UsageError

CONFIG_FILE = Path("adbench.toml")

# Each release, with the day whose packages it is measured with.
LADDER = {
    "jax==0.4.20": "2023-11-20",
    "jax==0.4.28": "2024-05-20",
    "jax==0.4.35": "2024-11-01",
    "jax==0.5.2": "2025-03-10",
    "jax==0.6.2": "2025-07-10",
    "jax==0.8.2": "2025-12-30",
    "jax==0.10.2": "2026-06-30",
    "jax==0.11.2": "2026-12-25",
}


@dataclass(frozen=True, order=True)
class Pin:
    name: str
    version: str = ""
    extras: tuple[str, ...] = ()

    def __str__(self) -> str:
        extras = f"[{','.join(self.extras)}]" if self.extras else ""
        return self.name + extras + (f"=={self.version}" if self.version else "")


@dataclass(frozen=True)
class Spec:
    """Either packages to install, or a path to use as it is. `label` never holds a path."""

    label: str
    pins: tuple[Pin, ...] = ()
    path: Path | None = None

    def pin(self, name: str) -> Pin | None:
        return next((pin for pin in self.pins if pin.name == name), None)


class Config(tomlfile.Table):
    environments: dict[
        str, Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
    ] = {}


def parse_specs(texts: Sequence[str]) -> list[Spec]:
    names = {"ladder": list(LADDER)}
    if texts and CONFIG_FILE.is_file():
        config = tomlfile.read(CONFIG_FILE, Config)
        names |= {name.strip().lower(): specs for name, specs in config.environments.items()}
    return list(dict.fromkeys(spec for text in texts for spec in _expand(text, names, ())))


def _expand(text: str, names: dict[str, list[str]], within: tuple[str, ...]) -> Iterator[Spec]:
    name = text.strip().lower()
    where = f"{CONFIG_FILE}: environments.{within[-1]}" if within else "--env"
    # Not resolved: a venv's Python is a link to one that has none of its packages.
    path = Path(os.path.abspath(os.path.expanduser(text.strip())))  # noqa: PTH100, PTH111
    if name in names and name not in within:
        if not names[name]:
            raise UsageError(f"{CONFIG_FILE}: environments.{name}: the list is empty; add a SPEC")
        for member in names[name]:
            yield from _expand(member, names, (*within, name))
    elif name and os.path.exists(path):  # noqa: PTH110 (Path's raises on a name that is too long)
        home = path.parent.parent if path.parent.name == "bin" else path
        yield Spec(home.name or path.name, path=path)
    elif name in within:
        raise UsageError(f"{where}: {name!r} includes itself; remove it from the list")
    elif "/" in text:
        raise UsageError(f"{where}: {text} does not exist; name a Python, venv or Julia project")
    else:
        try:
            yield parse_pins(re.sub(r"(?i)([\w.-]+)(\[.*?\])?\s*==\s*latest", _latest, text))
        except ValueError as error:
            raise UsageError(
                f"{where}: {text!r} {error}; write pins such as jax==0.4.28 or enzyme==0.13.1, "
                f"a path, or one of these names: {', '.join(names)}"
            ) from None


def _latest(pin: re.Match[str]) -> str:
    from adbench.environments.index import releases

    if pin[1].lower() in ("enzyme", "julia"):
        raise ValueError("has no list of releases here, but 0.13 means the newest 0.13.x")
    usable = [r for r in releases(pin[1]) if not r.yanked and not r.version.is_prerelease]
    if not usable:
        raise ValueError("has no final release")
    return f"{pin[1]}{pin[2] or ''}=={usable[-1].version}"


def parse_pins(text: str) -> Spec:
    pins = []
    for part in re.split(r",(?![^\[]*\])", text):
        try:
            wanted = Requirement(part)
        except InvalidRequirement:
            raise ValueError("cannot be read") from None
        exact = [s.version for s in wanted.specifier if s.operator == "==" and "*" not in s.version]
        if len(exact) != len(wanted.specifier) or wanted.marker or wanted.url:
            raise ValueError("is not an exact version")
        name, extras = canonicalize_name(wanted.name), tuple(sorted(wanted.extras))
        pins.append(Pin(name, "".join(exact).removeprefix("v"), extras))
    if not any(pin.version for pin in pins):
        raise ValueError("pins no version")
    if len({pin.name for pin in pins}) < len(pins):
        raise ValueError("names a package twice")
    return Spec(",".join(map(str, pins)), tuple(sorted(pins)))
