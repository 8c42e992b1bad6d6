"""Write files so that neither an interruption nor a full disk harms what is there."""

import errno
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from adbench.errors import UsageError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all. Parquet readers pass over its draft's name."""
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


def check_unused(folder: Path) -> None:
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise UsageError(f"{folder} exists; name a new folder, so that nothing is overwritten")


def lack_of_room(log: str) -> int | None:
    """The error number, if a program's output says that it could not write for want of space."""
    return next((code for code in (errno.ENOSPC, errno.EDQUOT) if os.strerror(code) in log), None)
