"""Nothing is lost when a sweep is stopped, killed, out of room or not alone."""

import resource
import signal
import sys
import threading

import psutil
import pytest
from support.interruptions import kill_and_resume, survivors

from adbench.engine.threads import run_parallel


@pytest.mark.slow
def test_a_sweep_killed_at_random_records_each_job_once(tmp_path):
    faults = kill_and_resume(tmp_path, count=80, kills=3, seed=5)
    assert faults == dict.fromkeys(faults, 0) and len(faults) == 5


def test_ctrl_c_keeps_the_finished_rows_and_leaves_no_process(project):
    project.write("cases/a.py", "pass")
    project.write("cases/b.py", "import time; time.sleep(600)")
    with project.start("run", "cases", "-j", "1") as host:
        assert host.stdout.readline().startswith("[1/2] a ")
        below = psutil.Process(host.pid).children(recursive=True)
        host.send_signal(signal.SIGINT)
        out, err = host.communicate()
    assert (host.returncode, err.strip()) == (130, "")
    assert "Rows kept: 1. Add --resume" in out
    assert [row["case_id"] for row in project.rows()] == ["a"]
    assert below and survivors(below) == []


def test_a_sweep_does_not_wait_for_a_task_that_cannot_be_cancelled():
    release, started = threading.Event(), threading.Event()

    def perform(task, cancel):
        if task == "stuck":
            started.set()
            release.wait()
        else:
            started.wait()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_parallel(["stuck", "stop"], 2, perform)
    release.set()


def test_a_row_that_does_not_fit_harms_no_earlier_row(project):
    project.write("cases/a.py", "pass")
    project.write("cases/b.py", "import os; print(os.urandom(30_000).hex())")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (25_000, 25_000))

    done = project.adbench("run", "cases", "-j", "1", status=3, preexec_fn=little_room)
    assert "cannot write to adbench-results" in done.stderr
    assert len(list((project.path / "adbench-results").iterdir())) == 1
    project.adbench("run", "cases", "--resume")
    assert sorted(row["case_id"] for row in project.rows()) == ["a", "b"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_worker_with_no_room_for_its_value_blames_no_framework(project):
    code = """
        import os
        def run():
            os.remove("../events.jsonl")
            os.symlink("/dev/full", "../events.jsonl")
            return 1.0
    """
    done = project.adbench("run", str(project.case(code, "expected = 1.0")), status=3)
    assert "No space left on device; make room" in done.stdout
    assert [(row["outcome"], row["warm_outcome"]) for row in project.rows()] == [("broken",) * 2]


def test_two_sweeps_share_a_folder(project):
    project.write("a.py", "pass")
    hosts = [project.start("run", "a.py", "--repeat", "20") for _ in range(2)]
    assert [host.communicate()[0].count("] a on jax") for host in hosts] == [20, 20]
    assert len({row["row_id"] for row in project.rows()}) == 40
