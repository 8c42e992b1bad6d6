"""A results folder: an append-only set of Parquet files."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from adbench.errors import HarnessError, UsageError
from adbench.files import replacing
from adbench.results.row import SCHEMA, Row

WRITE_OPTIONS = {"compression": "zstd", "write_page_checksum": True}


def create(folder: Path) -> None:
    """Make the folder, and learn before any job runs whether it can be written to."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file; name a folder for the results")
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        trial = folder / f".{uuid.uuid4().hex}.tmp"
        trial.touch()
        trial.unlink()


def append(folder: Path, rows: Sequence[Row]) -> Path:
    path = new_path(folder)
    with drafting(path) as file:
        pq.write_table(pa.Table.from_pylist(rows, SCHEMA), file, **WRITE_OPTIONS)
    return path


def new_path(folder: Path) -> Path:
    return folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex}.parquet"


@contextmanager
def drafting(path: Path) -> Iterator[BinaryIO]:
    with writing_to(path.parent), replacing(path) as file:
        yield file


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HarnessError(
            f"cannot write to {folder}: {error.strerror or error}. The rows already there are "
            "unharmed; make room, or name another results folder"
        ) from None
