"""Copy the rows of many small files into a new folder with one."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from adbench.errors import HarnessError, UsageError
from adbench.files import new_folder
from adbench.results import dataset
from adbench.results.reader import Results
from adbench.results.row import SCHEMA

# A reader takes in one row group at a time.
_GROUP_ROWS = 20_000
_GROUP_BYTES = 64 * 2**20


def compact(results: Results, output: Path) -> int:
    """Copy every row into `output`, which appears whole or not at all, and count the rows."""
    for source in results.folders:
        if output.resolve().is_relative_to(source.resolve()):
            raise UsageError(f"--output: {output} is inside {source}, whose readers it would break")
    with new_folder(output) as draft:
        with (
            dataset.drafting(dataset.new_path(draft)) as file,
            pq.ParquetWriter(file, SCHEMA, **dataset.WRITE_OPTIONS) as writer,
        ):
            group: list[pa.Table] = []
            rows = size = 0
            for table in results.tables():
                group.append(table)
                rows, size = rows + len(table), size + table.nbytes
                if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
                    _write(writer, group)
                    rows = size = 0
            _write(writer, group)
        if results.faults:
            advice = "nothing was written; move those files away, and compact again"
            raise HarnessError("\n".join([*results.faults, advice]))
    return len(results.positions)


def _write(writer: pq.ParquetWriter, group: list[pa.Table]) -> None:
    if group:
        writer.write_table(pa.concat_tables(group), row_group_size=_GROUP_ROWS)
    group.clear()
