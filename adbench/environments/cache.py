"""Build a folder once, and never hand out one that is half made."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from adbench import locations
from adbench.errors import HarnessError
from adbench.files import lack_of_room


def build_once(
    kind: str, name: str, build: Callable[[Path], None], usable: Callable[[Path], bool]
) -> Path:
    """Each attempt builds in a folder of its own, and the link `ready` is made last.

    So an installer that outlives a killed sweep can only write where nobody will look.
    """
    digest = hashlib.sha256(f"{name} {sys.platform} {platform.machine()}".encode()).hexdigest()
    slot = locations.cache() / kind / f"{re.sub(r'[^a-z0-9.]+', '-', name)[:60]}-{digest[:8]}"
    ready = slot / "ready"
    if usable(ready):
        return ready.resolve()
    with changing(ready):
        if not usable(ready):
            ready.unlink(missing_ok=True)
            for abandoned in slot.glob("build-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            folder = Path(tempfile.mkdtemp(prefix="build-", dir=slot))
            build(folder)
            ready.symlink_to(folder.name)
    return ready.resolve()


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Keep other sweeps from changing a folder of the cache at the same time."""
    slot = folder.parent
    try:
        slot.mkdir(parents=True, exist_ok=True)
        with FileLock(slot / "lock"):
            yield
    except OSError as error:
        raise HarnessError(
            f"cannot write to the cache {slot}: {error.strerror}; "
            "make room, or set ADBENCH_CACHE to another folder"
        ) from None


def built(kind: str) -> list[Path]:
    """The finished folders of one kind, oldest first."""
    links = [link for link in (locations.cache() / kind).glob("*/ready") if link.is_dir()]
    return [link.resolve() for link in sorted(links, key=lambda link: link.lstat().st_mtime)]


def run_installer(
    command: Sequence[str | Path], folder: Path, variables: Mapping[str, str], failure: str
) -> str:
    done = subprocess.run(
        command,
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        if code := lack_of_room(done.stderr):
            raise OSError(code, os.strerror(code))
        raise HarnessError("\n  ".join([failure, *_cause(done.stderr)]))
    return done.stdout


def _cause(log: str) -> list[str]:
    """The lines that say why. Julia gives them before a stack trace, and Python after one."""
    lines = log.strip().splitlines()
    if error := re.search(r"(?ms)^ERROR: .*?(?=^Stacktrace:|\Z)", log):
        return error[0].splitlines()[:20]
    return lines[-1:] if "Traceback (most recent call last):" in lines else lines[-10:]
