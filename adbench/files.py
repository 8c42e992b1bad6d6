"""Write files so that neither an interruption nor a full disk harms what is there."""

import errno
import hashlib
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from adbench import locations
from adbench.errors import HarnessError, UsageError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a hidden temporary file, which Parquet readers ignore, and rename it to `path`."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


@dataclass(frozen=True)
class Output:
    """A command's `--output` file. It may replace only what the same command wrote before."""

    path: Path
    command: str

    def check(self, *, force: bool, marks: str = "") -> None:
        """`marks` is a pattern that recognises the command's output from another machine."""
        if self.path.is_dir():
            raise UsageError(f"--output: {self.path} is a folder; name a file")
        if force or not self.path.is_file():
            return
        with suppress(OSError):
            old = self.path.read_bytes()
            if not old or (marks and re.match(marks.encode(), old, re.S)):
                return
            if self._receipt.read_text(encoding="ascii") == self._digest(old):
                return
        raise UsageError(
            f"--output: {self.path} exists, and is not what `adbench {self.command}` wrote there; "
            "name another file, or add --force to replace it"
        )

    def write(self, text: str) -> None:
        _write_whole(self.path, text)
        with suppress(OSError):
            self._receipt.parent.mkdir(parents=True, exist_ok=True)
            self._receipt.write_text(self._digest(text.encode()), encoding="ascii")

    @property
    def _receipt(self) -> Path:
        """Kept in the cache, since a reduced script has no room for a mark of its own."""
        name = hashlib.sha256(bytes(self.path.resolve())).hexdigest()[:16]
        return locations.cache() / "outputs" / name

    def _digest(self, content: bytes) -> str:
        return f"{self.command} {hashlib.sha256(content).hexdigest()}"


def _write_whole(output: Path, text: str) -> None:
    """An interruption or a full disk leaves the old file whole."""
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        if output.exists() and not output.is_file():
            # A device or a pipe, such as /dev/stdout, must be written to and not replaced.
            output.write_bytes(text.encode())
            return
        with replacing(output.resolve()) as file:
            file.write(text.encode())
    except OSError as error:
        raise HarnessError(f"cannot write {output}: {error.strerror}") from None


def check_unused(folder: Path) -> None:
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise UsageError(f"{folder} exists; name a new folder, so that nothing is overwritten")


@contextmanager
def new_folder(output: Path) -> Iterator[Path]:
    """A hidden folder to fill. It becomes `output` only if the block ends without an error."""
    check_unused(output)
    target = output.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.mkdir(parents=True)
        yield draft
        if target.exists():
            # The empty folder stays, because a shell may be in it.
            for file in list(draft.iterdir()):
                shutil.move(file, target / file.name)
        else:
            draft.rename(target)
    except OSError as error:
        raise HarnessError(f"cannot write {output}: {error.strerror or error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def lack_of_room(log: str) -> int | None:
    """The error number, if a program's output says that it could not write for want of space."""
    return next((code for code in (errno.ENOSPC, errno.EDQUOT) if os.strerror(code) in log), None)
