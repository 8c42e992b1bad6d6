"""Keep user names, host names, local paths and credentials out of rows."""

import getpass
import os
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from adbench import locations
from adbench.frameworks.registry import frameworks

# These identify nobody, and replacing them would garble "square root" or "runner.py".
_GENERIC_NAMES = {"root", "user", "admin", "runner", "test", "localhost"}
_SYSTEM_FOLDERS = {"bin", "dev", "etc", "lib", "lib64", "proc", "sbin", "sys", "usr", "System"}
_HOMES = re.compile(r"(?<![\w>~])/(?:home|Users)/[^/\s'\"]+")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s@]+(?=@)")
_SECRET_NAME = re.compile(r"(?:^|_)(?:TOKEN|KEY|APIKEY|PASS)(?:_|$)|SECRET|PASSW|CREDENTIAL", re.I)
# A shorter value, such as "true", is a setting, and replacing it would garble the text.
_SHORTEST_SECRET = 8


class Scrubber:
    """Replaces each of `roots`, and this machine's own names, by what stands for it."""

    def __init__(self, roots: Mapping[str, str]) -> None:
        home, known = str(Path.home()).rstrip("/"), {**roots, str(locations.PACKAGE): "<adbench>"}
        # Julia writes the home folder as `~` in its stack traces.
        short = {f"~{p[len(home) :]}": n for p, n in known.items() if p.startswith(f"{home}/")}
        named = {home: "~", **short, **known}
        tidy = {path.rstrip("/"): name for path, name in named.items() if path.strip("/")}
        self._roots = sorted(tidy.items(), key=lambda root: -len(root[0]))
        secrets = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
        self._secrets = sorted(
            (value for value in secrets if len(value) >= _SHORTEST_SECRET), key=len, reverse=True
        )

    def label(self, text: str) -> str:
        """Replace only the known folders. That loses nothing which a verdict could rest on."""
        for path, stand_in in self._roots if "/" in text else ():
            if path in text:
                text = stand_in.join(re.split(rf"(?<![\w>~]){re.escape(path)}(?![\w-]|\.\w)", text))
        return text

    def __call__(self, text: str, vocabulary: str = "") -> str:
        """A name that is a word of `vocabulary`, as `max` may be, is taken for that word."""
        for secret in self._secrets:
            text = text.replace(secret, "<secret>")
        if "/" in text:
            text = _URL_CREDENTIALS.sub("<secret>", text)
            text = _local_paths().sub(r"<path>/\1", _HOMES.sub("~", self.label(text)))
        for name, stand_in in _names():
            if not name.search(vocabulary):
                text = name.sub(stand_in, text)
        # A lone surrogate, as in a file name that is not UTF-8, cannot be stored.
        return text.encode(errors="replace").decode()


@cache
def _local_paths() -> re.Pattern[str]:
    """Any other path into this machine or a home, outside the folders that every system has."""
    tops = "|".join(re.escape(p.name) for p in Path("/").iterdir() if p.name not in _SYSTEM_FOLDERS)
    part = r"[\w.+@-]+"
    return re.compile(rf"(?<![\w>~.])(?:/(?:{tops or 'home'})|~/{part})(?:/{part})*/({part})")


@cache
def _names() -> list[tuple[re.Pattern[str], str]]:
    generic = _GENERIC_NAMES.union(*((f.name, f.language.name) for f in frameworks().values()))
    host = socket.gethostname()
    names = {host: "<host>", host.partition(".")[0]: "<host>"}
    with suppress(KeyError, OSError):
        names[getpass.getuser()] = "<user>"
    return [
        (re.compile(rf"(?<![\w<]){re.escape(name)}(?!\w)"), stand_in)
        for name, stand_in in names.items()
        if len(name) > 2 and name.lower() not in generic
    ]
