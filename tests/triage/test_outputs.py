"""No `--output` costs the user a file."""

import resource
import signal
import subprocess
import sys

import pytest
from support.rows import make_row

from adbench import locations
from adbench.results import dataset


@pytest.fixture
def train(project):
    project.write("train.py", "import os, pkg.helper\nos.abort() if pkg.helper.f() else 0\n")
    project.write("pkg/helper.py", "def f(): return 22")
    project.write("notes.py", "mine = True")


@pytest.mark.parametrize("command", ["repro", "reduce"])
@pytest.mark.parametrize("output", ["train.py", "pkg/helper.py", "notes.py", "link.py"])
def test_a_file_that_the_command_did_not_write_is_kept(project, train, command, output):
    (project.path / "link.py").symlink_to("pkg/helper.py")
    before = (project.path / output).read_bytes()
    assert "--force" in project.adbench(command, "train.py", "--output", output, status=2).stderr
    assert (project.path / output).read_bytes() == before


@pytest.mark.slow
def test_its_own_last_output_is_replaced_and_force_replaces_the_rest(project, train):
    for _ in range(2):
        project.adbench("reduce", "train.py", "--output", "small.py", "--budget", 0.001)
    project.write("small.py", "edited = True")
    project.adbench("reduce", "train.py", "--output", "small.py", status=2)
    project.adbench("reduce", "train.py", "--output", "pkg/helper.py", "--force", status=2)
    project.adbench("repro", "train.py", "--output", "notes.py", "--force")
    # The exported script carries the module that it imports.
    (project.path / "pkg/helper.py").unlink()
    done = subprocess.run([sys.executable, "notes.py"], cwd=project.path)
    assert done.returncode == -signal.SIGABRT


@pytest.mark.parametrize(
    "arguments",
    [
        *(("report", "--output", f"r.{suffix}") for suffix in ("html", "md", "json", "csv", "txt")),
        *(("repro", "train.py", "--output", name) for name in ("r.py", "r.md")),
        ("repro", "enzyme-3460-*", "--output", "r.jl"),
    ],
)
@pytest.mark.slow
def test_output_from_another_machine_is_recognised(project, train, arguments):
    dataset.create(project.path / locations.DEFAULT_RESULTS)
    dataset.append(project.path / locations.DEFAULT_RESULTS, [make_row()])
    project.adbench(*arguments)
    copy = (project.path / arguments[-1]).rename(project.path / f"copy-{arguments[-1]}")
    project.adbench(*arguments[:-1], copy)
    copy.write_text("# My own work\n")
    project.adbench(*arguments[:-1], copy, status=2)


def test_a_full_disk_leaves_the_old_file_and_no_half_made_folder(project):
    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    old = project.write("r.csv", "case_id,variant,framework,")
    project.write("big.py", "pass\n" * 1000)
    for arguments in ("report", "--output", old), ("new", "big.py", "--output", "case"):
        done = project.adbench(*arguments, status=3, preexec_fn=small_files)
        assert "cannot write" in done.stderr
    assert sorted(path.name for path in project.path.iterdir()) == ["big.py", "r.csv"]
    assert old.read_text() == "case_id,variant,framework,"
