"""Real processes and real signals: each gets the right outcome and leaves nothing behind."""

import os
import signal
import sys
from dataclasses import replace

import psutil
import pytest
from support.interruptions import wait_until
from support.jobs import make_job, run_job

from adbench.engine.execution import execute_once
from adbench.process.fork_server import ForkServers

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's subreaper")


@pytest.fixture(params=["fresh", pytest.param("warm", marks=linux_only)])
def script(request, project, jax_env):
    """Both ways of starting, with no fresh process to put a warm one right."""

    def run(code, **options):
        job = make_job(project.write("script.py", code), jax_env, **options)
        row, _ = execute_once(job, "test-run", None, servers if request.param == "warm" else None)
        assert row["start"] == request.param
        return row

    with ForkServers() as servers:
        yield run


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_job_starts_in_an_empty_folder_with_empty_stdin_and_no_core_files(script):
    row = script("""
        import os, resource, sys
        assert __name__ == "__main__" and len(sys.argv) == 1
        assert os.listdir() == [] and sys.stdin.read() == ""
        assert resource.getrlimit(resource.RLIMIT_CORE) == (0, 0)
        assert not any(name.split(".")[0] in ("adbench", "jax") for name in sys.modules)
    """)
    assert (row["outcome"], row["verdict"], row["exit_code"]) == ("pass", "ok", 0), row["log"]


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("print('Segmentation fault (core dumped)')", "pass"),
        ("import sys; sys.exit(0)", "pass"),
        ("import os; os._exit(0)", "pass"),
        ("import os; os.closerange(0, 1000)", "pass"),
        ("import os; os.fork() or 1 / 0; os.wait()", "pass"),
        ("""print('{"event": "unfit", "reason": "x"}')""", "pass"),
        ("assert 1 == 2", "wrong"),
        ("import numpy; numpy.testing.assert_allclose(1, 2)", "wrong"),
        ("raise ValueError", "error"),
        ("raise KeyboardInterrupt", "error"),
        ("import sys; sys.exit(139)", "error"),
        ("import json.no_such_part", "error"),
        ("import sys; sys.exit(77)", "skipped"),
        ("import a_package_that_is_not_installed", "broken"),
        ("import errno, os; raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))", "broken"),
        ("print('No space left on device, but no matter')", "pass"),
        ("import os; os.killpg(0, 9)", "crash"),
        ("import os, time; os.kill(os.getppid(), 9); time.sleep(60)", "broken"),
    ],
)
def test_how_a_script_ends(script, code, outcome):
    assert script(code)["outcome"] == outcome


def test_a_segfault_is_named_with_its_phase_and_frames(script):
    row = script("import ctypes\ndef peek():\n    ctypes.string_at(0)\npeek()")
    assert (row["outcome"], row["signal"], row["phase"]) == ("crash", "SIGSEGV", "run")
    assert (row["signature"], row["signature_weak"]) == ("SIGSEGV @ peek", False)
    assert row["exit_code"] is None


def test_a_crash_in_a_native_thread_has_a_weak_signature(script):
    row = script("""
        import ctypes, time
        def bystander():
            ctypes.CDLL(None).pthread_create(ctypes.byref(ctypes.c_ulong()), None, 8, None)
            time.sleep(60)
        bystander()
    """)
    assert (row["outcome"], row["signature"], row["signature_weak"]) == ("crash", "SIGSEGV", True)


def test_a_crash_at_exit_is_a_crash_even_after_the_right_result(native):
    row = native(
        "import atexit, os\natexit.register(os.abort)\ndef run(): return 1", "expected = 1"
    )
    assert (row["outcome"], row["signal"], row["phase"]) == ("crash", "SIGABRT", "exit")
    assert row["value"] == [1.0]


def test_ignoring_sigterm_does_not_escape_the_time_limit(script):
    code = "import signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: pass"
    row = script(code, timeout_s=1)
    assert (row["outcome"], row["signal"], row["verdict"]) == ("timeout", None, "unexpected")


def test_the_memory_limit_counts_all_children_together(script):
    row = script(
        """
        import subprocess, sys
        hog = "import time; kept = b'x' * 120_000_000; time.sleep(60)"
        for child in [subprocess.Popen([sys.executable, "-c", hog]) for _ in range(3)]:
            child.wait()
        """,
        memory_bytes=250_000_000,
    )
    assert row["outcome"] == "out_of_memory"
    assert row["peak_rss_bytes"] > 250_000_000


@linux_only
def test_pages_shared_by_forks_are_counted_once(script):
    code = "import os, time\nkept = b'x' * 100_000_000\nos.fork(); os.fork(); time.sleep(0.5)"
    assert script(code, memory_bytes=250_000_000)["outcome"] == "pass"


@linux_only
def test_a_daemon_is_ended_with_its_job_and_its_time_is_counted(script):
    row = script("""
        import os, time
        done, tell = os.pipe()
        if os.fork() == 0:
            os.setsid()
            if os.fork():
                os._exit(0)
            os.environ.clear()
            while time.process_time() < 0.5:
                pass
            os.write(tell, str(os.getpid()).encode())
            time.sleep(600)
        print(os.read(done, 20).decode())
    """)
    assert row["outcome"] == "pass"
    assert is_gone(int(row["log"]))
    assert row["cpu_s"] >= 0.5


def test_a_flood_of_output_keeps_its_start_and_its_end(script):
    row = script("print('first')\nfor _ in range(300): print('x' * 10**6)\nprint('last')")
    assert row["outcome"] == "pass"
    assert row["log"].startswith("first\n") and row["log"].endswith("last\n")
    assert "bytes left out" in row["log"] and len(row["log"]) < 65_000


def test_long_lines_after_a_crashs_cause_do_not_push_it_out_of_the_log(script):
    row = script("""
        import os
        print('noise\\n' * 10**4, "check.c:7: f: Assertion `memory' failed.", sep='')
        print(('frame' * 7000 + '\\n') * 5, flush=True)
        os.abort()
    """)
    assert "Assertion memory" in row["signature"]


def test_output_and_messages_need_not_be_utf8(script):
    row = script(r"import os; os.write(1, b'a\xff\xfeb'); raise ValueError('\udcff')")
    assert row["outcome"] == "error"
    assert row["log"].startswith("a\ufffd\ufffdb")
    assert row["message"] == "ValueError: ?"


def test_a_worker_that_cannot_start_is_broken_and_blames_nobody(project, jax_env):
    gone = replace(jax_env, command=("/no/such/python",))
    row = run_job(project.write("s.py", "pass"), gone)
    assert (row["outcome"], row["verdict"], row["signature"]) == ("broken", "unchecked", None)


def test_the_users_settings_do_not_reach_a_job(project):
    project.write("s.py", "import os\nassert 'JAX_ENABLE_X64' in os.environ")
    variables = {**os.environ, "PYTHONOPTIMIZE": "1", "JAX_ENABLE_X64": "1"}
    project.adbench("run", "s.py", env=variables, status=1)
    assert [row["outcome"] for row in project.rows()] == ["wrong"]


@linux_only
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_the_host_keeps_finished_rows_and_ends_the_job(project, how):
    pid_file = project.path / "pid"
    project.write("a.py", "pass")
    project.write(
        "b.py",
        f"import os, time\nprint(os.getpid(), file=open({str(pid_file)!r}, 'w'))\ntime.sleep(600)",
    )
    with project.start("run", "a.py", "b.py", "-j1") as host:
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        host.send_signal(how)
        assert "Traceback" not in host.communicate()[1]
    assert host.returncode != 0
    wait_until(lambda: is_gone(int(pid_file.read_text())))
    assert [row["case_id"] for row in project.rows()] == ["a"]
