import shutil
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.rows import make_row

from adbench.errors import HarnessError
from adbench.results import dataset
from adbench.results.reader import Results


def test_a_reader_never_sees_half_a_file(tmp_path):
    dataset.append(tmp_path, [make_row()])
    writer = threading.Thread(
        target=lambda: [dataset.append(tmp_path, [make_row(log="x" * 50_000)]) for _ in range(60)]
    )
    writer.start()
    counts = []
    while writer.is_alive():
        counts.append(pq.read_table(tmp_path).num_rows)
    assert counts == sorted(counts) and pq.read_table(tmp_path).num_rows == 61


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    with (
        pytest.raises(HarnessError, match="No space"),
        dataset.drafting(dataset.new_path(tmp_path)) as file,
    ):
        file.write(b"PAR1")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == []


def test_a_doubled_row_is_read_once(tmp_path):
    dataset.append(tmp_path, [make_row()])
    shutil.copy(next(tmp_path.iterdir()), tmp_path / "copy.parquet")
    assert len(Results(tmp_path).positions) == 1


def test_files_that_cannot_be_used_are_named_and_the_rest_are_read(tmp_path):
    dataset.append(tmp_path, [make_row()])
    (tmp_path / "cut.parquet").write_bytes(next(tmp_path.iterdir()).read_bytes()[:-100])
    pq.write_table(pa.table({"x": [1]}), tmp_path / "foreign.parquet")
    pq.write_table(pa.table({"format_version": [2]}), tmp_path / "newer.parquet")
    results = Results(tmp_path)
    cut, foreign, newer = results.faults
    assert "cut.parquet" in cut and "damaged" in cut
    assert "foreign.parquet" in foreign and "not adbench results" in foreign
    assert "newer.parquet" in newer and "upgrade adbench" in newer
    assert len(results.positions) == 1
