"""Read a results folder in two passes: a few small columns of all rows, then chosen rows whole."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from adbench.outcome import Outcome
from adbench.results.row import FORMAT_VERSION, SCHEMA, Row

Positions = np.ndarray[Any, np.dtype[np.intp]]

_WORDS = ["run_id", "case_id", "variant", "case_hash", "env_id", "env_spec", "bridge", "outcome"]
_MERGE_EVERY = 100
_INDEX_COLUMNS = ["row_id", "started_at", "attempt", *_WORDS]


class Results:
    """`index` has a line for each row in the folders. A row is named by its position there."""

    def __init__(self, *folders: Path, names: Sequence[str] | None = None) -> None:
        """`names` limits it to those files."""
        # One sentence for each file that was left out.
        self.faults: list[str] = []
        self._files: list[tuple[Path, int]] = []
        parts, start = [], 0
        found = (
            folder.glob("[!._]*.parquet") if names is None else map(folder.joinpath, names)
            for folder in folders
        )
        for path in chain.from_iterable(map(sorted, found)):
            if (part := self._read_index(path)) is not None:
                self._files.append((path, start))
                parts.append(part)
                start += len(part)
                # A table of one row costs kilobytes, and a sweep writes one for each job.
                if len(self._files) % _MERGE_EVERY == 0:
                    parts[-_MERGE_EVERY:] = [
                        pa.concat_tables(parts[-_MERGE_EVERY:]).combine_chunks()
                    ]
        empty = SCHEMA.empty_table().select(_INDEX_COLUMNS)
        self.index = pa.concat_tables(parts).combine_chunks() if parts else empty
        _, firsts = np.unique(self.codes("row_id"), return_index=True)
        # Every row once, although copying one folder into another may have doubled it.
        self.positions: Positions = np.sort(firsts)

    def _read_index(self, path: Path) -> pa.Table | None:
        try:
            with pq.ParquetFile(path) as file:
                schema = file.schema_arrow
                if "format_version" in schema.names:
                    version = pc.max(file.read(["format_version"])[0]).as_py() or 0
                    if version > FORMAT_VERSION:
                        raise ValueError(
                            f"its rows are of format {version}, and this adbench reads up to "
                            f"{FORMAT_VERSION}; upgrade adbench"
                        )
            if absent := set(SCHEMA.names) - set(schema.names):
                raise ValueError(f"not adbench results: it has no column {min(absent)}")
            with pq.ParquetFile(
                path, read_dictionary=_WORDS, page_checksum_verification=True
            ) as file:
                part = file.read(_INDEX_COLUMNS).cast(_INDEX_SCHEMA)
            if any(column.null_count for column in part.columns):
                raise ValueError("damaged: a row has no id, time or outcome")
            if strange := set(part["outcome"].unique().to_pylist()) - set(Outcome):
                raise ValueError(f"damaged: {min(strange)!r} is not an outcome")
            return part
        except (pa.ArrowException, OSError):
            self.faults.append(f"{path} was left out: damaged, or not Parquet")
        except ValueError as error:
            self.faults.append(f"{path} was left out: {error}")
        return None

    def codes(self, column: str) -> Positions:
        """For each row a number, the same wherever the column's value is the same."""
        encoded = pc.dictionary_encode(self.index[column]).combine_chunks()
        return np.asarray(encoded.indices.to_numpy(), dtype=np.intp)

    def where(self, column: str, values: Sequence[str]) -> Positions:
        matches = pc.is_in(self.index[column], pa.array(values, pa.string()))
        found: Positions = self.positions[matches.to_numpy()[self.positions]]
        return found

    def fetch(self, positions: Sequence[int], columns: Sequence[str]) -> dict[int, Row]:
        """These rows by position, less any whose file turns out to be damaged."""
        rows: dict[int, Row] = {}
        for here, table in self._read(np.unique(np.asarray(positions, dtype=np.intp)), columns):
            rows.update(zip(here.tolist(), table.to_pylist(), strict=True))
        if "packages" in columns:
            for row in rows.values():
                row["packages"] = dict(row["packages"] or ())
        return rows

    def tables(self) -> Iterator[pa.Table]:
        """Every row, whole and once."""
        return (table.cast(SCHEMA) for _, table in self._read(self.positions, SCHEMA.names))

    def _read(
        self, wanted: Positions, columns: Sequence[str]
    ) -> Iterator[tuple[Positions, pa.Table]]:
        ends = [start for _, start in self._files[1:]] + [len(self.index)]
        for (path, start), end in zip(self._files, ends, strict=False):
            if len(_between(wanted, start, end)):
                try:
                    yield from _read_from(path, start, wanted, columns)
                except (pa.ArrowException, OSError):
                    if (fault := f"{path} was left out: damaged") not in self.faults:
                        self.faults.append(fault)


_INDEX_SCHEMA = pa.schema(
    (name, pa.dictionary(pa.int32(), pa.string()) if name in _WORDS else SCHEMA.field(name).type)
    for name in _INDEX_COLUMNS
)


def _between(ordered: Positions, start: int, end: int) -> Positions:
    return ordered[np.searchsorted(ordered, start) : np.searchsorted(ordered, end)]


def _read_from(
    path: Path, start: int, wanted: Positions, columns: Sequence[str]
) -> Iterator[tuple[Positions, pa.Table]]:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        for group in range(file.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            if len(here := _between(wanted, start, end)):
                yield here, file.read_row_group(group, columns).take(here - start)
            start = end
