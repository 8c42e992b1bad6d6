"""The scripts that resume a sweep of the corpus, and put it into the published dataset."""

import subprocess
import sys

import pytest
from support.rows import make_row

from adbench import locations
from adbench.cases.discovery import find_cases
from adbench.results import dataset
from adbench.results.reader import Results


def row_of(prefix, framework, run_id, variant="default", **columns):
    (case,) = find_cases([prefix])
    current = {"variant": variant, "case_hash": case.hash(case.variants[variant], framework)}
    return make_row(case.id, framework=framework, run_id=run_id, **{**current, **columns})


def run_script(name, *folders):
    """Gives the finished process, and the run of each row in the last folder."""
    script = locations.PACKAGE.parent / "scripts" / name
    done = subprocess.run([sys.executable, script, *folders], capture_output=True, text=True)
    runs = [run for t in Results(folders[-1]).tables() for run in t["run_id"].to_pylist()]
    return done, sorted(runs)


@pytest.fixture
def publish(tmp_path):
    def run(new, old):
        folders = [tmp_path / "sweep", tmp_path / "published"]
        for folder, rows in zip(folders, [new, old], strict=True):
            dataset.create(folder)
            dataset.append(folder, rows)
        return run_script("publish.py", *folders)

    return run


def test_a_sweep_replaces_its_own_variants_and_releases_and_what_is_outdated(publish):
    old = [
        row_of("jax-39905", "jax", "replaced"),
        row_of("jax-39905", "jax", "other release", version="0.4.20"),
        row_of("jax-39905", "enzyme", "other framework"),
        row_of("jax-39905", "jax", "other variant", variant="float64"),
        row_of("jax-21723", "jax", "other case"),
        row_of("jax-21723", "torch", "outdated", case_hash="before an edit"),
    ]
    done, runs = publish([row_of("jax-39905", "jax", "new")], old)
    kept = ["other case", "other framework", "other release", "other variant"]
    assert (done.returncode, runs) == (0, ["new", *kept])


def test_a_sweep_of_no_corpus_case_changes_nothing(publish):
    done, runs = publish([make_row("mine")], [row_of("jax-39905", "jax", "old")])
    assert (done.returncode, runs) == (1, ["old"])
    assert "no rows of the corpus's cases" in done.stderr


def test_resuming_drops_the_jobs_that_a_case_now_explains_and_keeps_a_surprise(tmp_path):
    rows = [
        row_of("jax-21723", "jax", "now known", outcome="nonfinite", verdict="unexpected"),
        row_of("jax-1052", "jax", "broken", outcome="broken", verdict="unchecked"),
        row_of("jax-39905", "jax", "edited", case_hash="before an edit"),
        row_of("jax-40343", "jax", "still a surprise", outcome="crash", verdict="changed"),
        row_of("jax-6636", "jax", "reproduced", outcome="nonfinite", verdict="reproduced"),
    ]
    for row in rows:
        dataset.append(tmp_path, [row])
    done, runs = run_script("drop_surprises.py", tmp_path)
    assert (done.returncode, runs) == (0, ["reproduced", "still a surprise"])
    assert len(list(tmp_path.glob("*.parquet"))) == 1


def test_resuming_deletes_nothing_beside_a_damaged_file(tmp_path):
    dataset.append(tmp_path, [row_of("jax-39905", "jax", "edited", case_hash="before an edit")])
    (tmp_path / "cut.parquet").write_bytes(b"PAR1")
    done, runs = run_script("drop_surprises.py", tmp_path)
    assert (done.returncode, runs) == (1, ["edited"])
    assert "cut.parquet" in done.stderr and (tmp_path / "cut.parquet").exists()
