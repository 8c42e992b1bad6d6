"""The manual's examples, run as they are printed."""

import re
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from adbench.language.plan import make_plan
from adbench.language.schema import Computation
from adbench.results.row import SCHEMA

ROOT = Path(__file__).parents[1]
FORMAT_1 = ROOT / "tests/released/format-1"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize("number", [0, 1, 2])
def test_pandas_and_duckdb_read_the_dataset(number):
    code = blocks("dataset.md", "python")[number]
    assert "equinox-972-compile-loop" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, text=True
    )


def test_every_column_is_documented():
    columns = (ROOT / "docs/dataset.md").read_text("utf-8").partition("| In `extra` |")[0]
    cells = re.findall(r"^\| (`.*?) \|", columns, re.M)
    assert re.findall(r"`(\w+)`", " ".join(cells)) == SCHEMA.names


def test_the_example_case_passes(project):
    project.write("tiny-power/case.py", blocks("cases.md", "python")[0])
    project.write("tiny-power/case.toml", blocks("cases.md", "toml")[0])
    assert "2 ok" in project.adbench("run", "tiny-power").stdout


@pytest.mark.parametrize("number", [0, 1])
def test_the_example_programs_are_in_the_language(number):
    inputs = {"x": {"shape": [3]}, "W": {"shape": [3, 3]}}
    table = {
        "function": blocks("language.md", "python")[number],
        "inputs": inputs,
        "transform": ["grad"],
    }
    assert make_plan(Computation.model_validate(table)).parts == [(3,)]


def test_a_folder_of_format_1_still_opens_whole(project):
    """Never rewrite this folder: it stands for what users have stored."""
    stored = pq.read_table(FORMAT_1)
    output = project.adbench("report", "--results", FORMAT_1, "--format", "csv")
    assert output.stderr.count("left out") == 0
    assert all(row_id in output.stdout for row_id in stored["row_id"].to_pylist())
    project.adbench("compact", FORMAT_1, "--output", "copy")
    copy = pq.read_table(project.path / "copy").select(stored.column_names)
    # As text, because some values are NaN.
    assert repr(copy.to_pylist()) == repr(stored.to_pylist())
