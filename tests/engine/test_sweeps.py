"""Shards, resuming and compaction."""

import json
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from support.jobs import make_job
from support.rows import make_row

from adbench.cases.discovery import find_cases
from adbench.engine import resuming
from adbench.engine.planning import select_shard
from adbench.results import dataset
from adbench.results.reader import Results


@pytest.mark.parametrize("count", [1, 2, 5])
def test_shards_cover_a_sweep_once_whatever_else_is_in_it(count):
    def shards(cases):
        return [
            {
                (case.id, name)
                for case in select_shard(cases, (n + 1, count))
                for name in case.variants
            }
            for n in range(count)
        ]

    cases = find_cases([])
    everything = sorted((case.id, name) for case in cases for name in case.variants)
    assert sorted(job for shard in shards(cases) for job in shard) == everything
    assert all(shards(cases)) and all(map(set.issubset, shards(cases[:1:-1]), shards(cases)))


@pytest.mark.slow
def test_the_folders_of_shards_merge_by_copying(project):
    for name in "abcd":
        project.write(f"cases/{name}.py", "pass")
    for shard in "12":
        project.adbench("run", "cases", "--shard", f"{shard}/2", "--results", shard)
        shutil.copytree(project.path / shard, project.path / "all", dirs_exist_ok=True)
    assert sorted(row["case_id"] for row in project.rows("all")) == list("abcd")
    assert "1 to N" in project.adbench("run", "cases", "--shard", "0/2", status=2).stderr


def test_only_a_resumed_sweep_counts_what_is_left(project):
    project.write("a.py", "pass")
    assert "left" not in project.adbench("run", "a.py", "--repeat-failures", "3").stdout
    assert (
        project.adbench("run", "a.py", "--shard", "1/2").stdout == "No job falls in this shard.\n"
    )


def test_resuming_runs_only_what_is_new_edited_or_broken(project):
    for name, code in {
        "kept": "1 / 0",
        "edited": "pass",
        "broken": "import absent_package",
    }.items():
        project.write(f"cases/{name}.py", code)
    project.adbench("run", "cases", status=3)
    project.write("cases/edited.py", "pass  # again")
    project.write("cases/new.py", "pass")
    project.adbench("run", "cases", "--resume", status=3)
    ran = sorted(row["case_id"] for row in project.rows())
    assert ran == ["broken", "broken", "edited", "edited", "kept", "new"]
    # Nothing is left to run, and the earlier surprise still sets the status.
    assert "0 of 1" in project.adbench("run", "cases/kept.py", "--resume", status=1).stdout


@pytest.fixture
def small_files(project):
    source = project.path / "many"
    source.mkdir()
    for n in range(30):
        dataset.append(source, [make_row(f"case{n}", value=[n, 0.5], points=[{"at": n}])])
    return pq.read_table(source).sort_by("row_id")


def test_compaction_keeps_each_row_once_and_whole(project, small_files):
    shutil.copytree(project.path / "many", project.path / "copy")
    project.adbench("compact", "many", "copy", "--output", "one")
    assert len(list((project.path / "one").iterdir())) == 1
    assert pq.read_table(project.path / "one").sort_by("row_id").equals(small_files)
    assert "exists" in project.adbench("compact", "many", "--output", "copy", status=2).stderr


def test_compaction_refuses_to_drop_a_damaged_file(project, small_files):
    project.write("many/cut.parquet", "PAR1")
    assert "cut.parquet" in project.adbench("compact", "many", "--output", "one", status=3).stderr
    assert [path.name for path in project.path.iterdir()] == ["many"]


@pytest.mark.parametrize("fatal_rename", [1, 2])
def test_a_killed_compaction_loses_and_doubles_nothing(project, small_files, fatal_rename):
    killed = f"""if True:
        import os, sys
        from adbench.cli import main
        renames = []
        def watch(event, _):
            if event == "os.rename" and (renames.append(1) or len(renames) == {fatal_rename}):
                os.kill(os.getpid(), 9)
        sys.addaudithook(watch)
        main()
    """
    command = [sys.executable, "-Bc", killed, "compact", "many", "--output", "one"]
    assert subprocess.run(command, cwd=project.path).returncode == -9
    assert not (project.path / "one").exists()
    project.adbench("compact", "many", "--output", "one")
    for folder in "many", "one":
        assert pq.read_table(project.path / folder).sort_by("row_id").equals(small_files)


@pytest.mark.slow
def test_resuming_reruns_a_script_whose_module_was_edited(project):
    project.write("train.py", "import helper\nassert helper.f() == 1")
    project.write("helper.py", "def f(): return 22")
    project.adbench("run", "train.py", status=1)
    assert "0 of 1" in project.adbench("run", "train.py", "--resume", status=1).stdout
    project.write("helper.py", "def f(): return 1")
    assert "1 ok" in project.adbench("run", "train.py", "--resume").stdout


@pytest.mark.slow
def test_resuming_reruns_a_timeout_only_under_a_longer_limit(project):
    project.write("s.py", "import time; time.sleep(600)")
    for limit, rows in (0.2, 1), (0.2, 1), (0.1, 1), (0.3, 2):
        project.adbench("run", "s.py", "--resume", "--timeout", limit, status=1)
        assert len(project.rows()) == rows


@pytest.mark.parametrize(("stored", "done"), [("the same", True), ("other", False), ("", True)])
def test_a_row_of_other_generated_code_is_not_resumed(tmp_path, jax_env, stored, done):
    job = make_job("jax-39794-*", jax_env)
    digest = job.conditions["generated_code"] if stored == "the same" else stored
    extra = json.dumps({"generated_code": digest} if digest else {})
    row = make_row(job.case.id, case_hash=job.case_hash, env_id=jax_env.id, extra=extra)
    dataset.append(tmp_path, [row])
    assert resuming.is_done(job, resuming.recorded(Results(tmp_path))) == done


@pytest.mark.slow
def test_two_scripts_of_one_name_do_not_hide_each_other(project):
    project.write("a/repro.py", "import os; os.abort()")
    project.write("b/repro.py", "print(1)")
    project.adbench("run", "a/repro.py", status=1)
    project.adbench("run", "b/repro.py")
    project.write("b/repro.py", "print(2)")
    project.adbench("run", "b/repro.py")
    for form in "table", "markdown", "html":
        report = project.adbench("report", "--format", form).stdout
        assert "1 unexpected, 1 ok" in report and "default, in a " in report


def test_jobs_that_were_not_checked_are_not_passed_over(project):
    project.write("skips.py", "raise SystemExit(77)")
    project.write("passes.py", "pass")
    assert "No job was checked" in project.adbench("run", "skips.py", "--strict", status=1).stdout
    output = project.adbench("run", "skips.py", "passes.py", "--strict").stdout
    assert "No surprises, but 1 of 2 jobs were not checked" in output


def test_compaction_refuses_an_output_inside_its_source(project, small_files):
    assert "inside" in project.adbench("compact", "many", "--output", "many/one", status=2).stderr
    assert not (project.path / "many/one").exists()


def test_a_quick_sweep_leaves_out_leaks_and_hangs_and_says_so(project):
    project.write("mine/case.py", "def run():\n    return 1.0")
    project.write(
        "mine/case.toml",
        'title = "Mine"\nexpected = 1.0\n[variants.leak]\nrepetition.count = 40\n'
        '[[variants.hang.known]]\noutcome = "timeout"\n',
    )
    said = project.adbench("run", "mine", "--quick").stdout
    assert "hangs: 2. `adbench run` without --quick runs them." in said
    assert [row["variant"] for row in project.rows()] == ["default"]
