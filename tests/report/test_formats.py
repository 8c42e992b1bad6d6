"""The report's other formats. Text from a case stays text in each."""

import csv
import io
import json

import pytest
from markdown_it import MarkdownIt
from support.rows import make_row

from adbench.cases.library import Library
from adbench.report.markdown import as_markdown
from adbench.report.model import build_report
from adbench.results import dataset
from adbench.results.reader import Results

HOSTILE = '=1+1 | </pre><img src=x onerror="document.title=1"> [a](http://b) *c* `d` @e'


@pytest.fixture
def results(project):
    rows = [
        make_row("calm"),
        make_row("drip", "leak", verdict="reproduced"),
        make_row("steep", "superlinear", verdict="reproduced"),
        make_row(HOSTILE, "error", message=HOSTILE, signature=HOSTILE, log=HOSTILE),
    ]
    dataset.create(project.path / "adbench-results")
    dataset.append(project.path / "adbench-results", rows)


def test_json_has_every_result(project, results):
    whole = json.loads(project.adbench("report", "--format", "json").stdout)
    assert [r["verdict"] for r in whole["results"]] == [
        "unexpected",
        "ok",
        "reproduced",
        "reproduced",
    ]
    assert whole["results"][0]["message"] == HOSTILE
    assert whole["environments"][0]["packages"] == {"jax": "0.5.2"}


def test_no_cell_of_the_csv_is_a_formula(project, results):
    first, *rest = csv.DictReader(io.StringIO(project.adbench("report", "--format", "csv").stdout))
    assert (first["case_id"], first["message"], len(rest)) == ("'" + HOSTILE, "'" + HOSTILE, 3)


def test_markdown_renders_a_title_as_text(project, results):
    project.adbench("report", "--output", "r.md")
    tokens = MarkdownIt("commonmark").enable("table").parse((project.path / "r.md").read_text())
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert HOSTILE in [child.content.replace("\u200b", "") for child in inline]


def test_markdown_fits_a_comment_and_keeps_the_surprises(tmp_path):
    dataset.append(
        tmp_path, [*(make_row(f"case-{n:05}") for n in range(5000)), make_row("z", "crash")]
    )
    text = as_markdown(build_report(Results(tmp_path), Library([])))
    assert len(text) < 65_536 and "z on jax 0.5.2" in text and "Cut here" in text


def test_a_report_is_not_written_among_the_rows(project, results):
    assert (
        "break" in project.adbench("report", "--output", "adbench-results/r.html", status=2).stderr
    )
