"""Keep user names, host names and local paths out of rows."""

import getpass
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from adbench import locations

# These identify nobody, and replacing them would garble "square root" or "runner.py".
_GENERIC_NAMES = {"root", "user", "admin", "runner", "test", "localhost", "jax", "julia", "python"}
_SYSTEM_FOLDERS = {"bin", "dev", "etc", "lib", "lib64", "proc", "sbin", "sys", "usr", "System"}


class Scrubber:
    """Replaces each of `roots`, and this machine's own names, by what stands for it."""

    def __init__(self, roots: Mapping[str, str]) -> None:
        ours = {
            str(locations.PACKAGE): "<adbench>",
            str(locations.JULIA_PACKAGE): "<adbench>/julia",
        }
        named = {str(Path.home()): "~", **roots, **ours}
        self._roots = {path.rstrip("/"): name for path, name in named.items() if path.strip("/")}

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        longest_first = "|".join(map(re.escape, sorted(self._roots, key=len, reverse=True)))
        return re.compile(
            rf"(?<![\w>~])(?:(?:{longest_first})(?![\w-]|\.\w)|/(?:home|Users)/[^/\s'\"]+)"
        )

    def __call__(self, text: str) -> str:
        if "/" in text:
            text = self._paths.sub(lambda match: self._roots.get(match[0], "~"), text)
            text = _local_paths().sub(r"<path>/\1", text)
        for name, stand_in in _names():
            text = name.sub(stand_in, text)
        # A lone surrogate, as in a file name that is not UTF-8, cannot be stored.
        return text.encode(errors="replace").decode()


@cache
def _local_paths() -> re.Pattern[str]:
    """Any other path into this machine, outside the folders that every system has."""
    tops = "|".join(re.escape(p.name) for p in Path("/").iterdir() if p.name not in _SYSTEM_FOLDERS)
    return re.compile(rf"(?<![\w>~.])/(?:{tops or 'home'})(?:/[\w.+@-]+)*/([\w.+@-]+)")


@cache
def _names() -> list[tuple[re.Pattern[str], str]]:
    host = socket.gethostname()
    names = {host: "<host>", host.partition(".")[0]: "<host>"}
    with suppress(KeyError, OSError):
        names[getpass.getuser()] = "<user>"
    return [
        (re.compile(rf"(?<![\w<]){re.escape(name)}(?!\w)"), stand_in)
        for name, stand_in in names.items()
        if len(name) > 2 and name.lower() not in _GENERIC_NAMES
    ]
