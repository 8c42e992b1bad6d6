"""Write files so that neither an interruption nor a full disk harms what is there."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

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
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(output: Path, text: str) -> None:
    """Write a command's output. An interruption leaves either the old file or the new one."""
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


def lack_of_room(log: str) -> int | None:
    """The error number, if a program's output says that it could not write for want of space."""
    return next((code for code in (errno.ENOSPC, errno.EDQUOT) if os.strerror(code) in log), None)
