"""scripts/publish.py, which puts a sweep into the published dataset."""

import subprocess
import sys

import pytest
from support.rows import make_row

from adbench import locations
from adbench.cases.discovery import find_cases
from adbench.results import dataset
from adbench.results.reader import Results


def row_of(prefix, framework, run_id, **columns):
    (case,) = find_cases([prefix])
    current = {"case_hash": case.hash(case.variants["default"], framework)}
    return make_row(case.id, framework=framework, run_id=run_id, **{**current, **columns})


@pytest.fixture
def publish(tmp_path):
    def run(new, old):
        folders = [tmp_path / "sweep", tmp_path / "published"]
        for folder, rows in zip(folders, [new, old], strict=True):
            dataset.create(folder)
            dataset.append(folder, rows)
        script = locations.PACKAGE.parent / "scripts/publish.py"
        done = subprocess.run([sys.executable, script, *folders], capture_output=True, text=True)
        runs = [run for t in Results(folders[1]).tables() for run in t["run_id"].to_pylist()]
        return done, sorted(runs)

    return run


def test_a_sweep_replaces_its_own_cases_and_releases_and_what_is_outdated(publish):
    old = [
        row_of("jax-39905", "jax", "replaced"),
        row_of("jax-39905", "jax", "other release", version="0.4.20"),
        row_of("jax-39905", "enzyme", "other framework"),
        row_of("jax-21723", "jax", "other case"),
        row_of("jax-21723", "torch", "outdated", case_hash="before an edit"),
    ]
    done, runs = publish([row_of("jax-39905", "jax", "new")], old)
    assert (done.returncode, runs) == (0, ["new", "other case", "other framework", "other release"])


def test_a_sweep_of_no_corpus_case_changes_nothing(publish):
    done, runs = publish([make_row("mine")], [row_of("jax-39905", "jax", "old")])
    assert (done.returncode, runs) == (1, ["old"])
    assert "no rows of the corpus's cases" in done.stderr
