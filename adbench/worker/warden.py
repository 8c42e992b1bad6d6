"""The parent of one job: it starts the worker, and outlives everything that the worker starts.

Its stdin is a pipe from the host. When that closes, because a limit was reached or the host
has died, the job is killed. Its stdout carries one JSON report, and its stderr is the job's log.
"""

from __future__ import annotations

import contextlib
import ctypes
import json
import os
import resource
import select
import signal
import sys
from pathlib import Path
from typing import NoReturn

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def main(*command: str) -> None:
    fork_worker()
    try:
        # An ignored signal stays ignored across exec, so under nohup a case would act otherwise.
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE:
            signal.signal(number, signal.SIG_DFL)
        os.execv(command[0], command)
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def fork_worker() -> None:
    """Returns only in the worker. This process stays behind as its warden."""
    # Orphans become our children, whatever process group or session they have moved to.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if worker := os.fork():
        watch(worker)
    os.setsid()
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)


def watch(worker: int) -> NoReturn:
    child_ended, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    status = _wait(worker, child_ended)
    _kill_all(worker)

    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = {
        "status": status,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_rss_bytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }
    with contextlib.suppress(BrokenPipeError):
        os.write(1, json.dumps(report).encode())
    os._exit(0)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def _wait(worker: int, child_ended: int) -> int | None:
    """The worker's exit status, negative for a signal, or None if the host gave up first."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == worker:
            return os.waitstatus_to_exitcode(status)
        if pid == 0:
            if 0 in select.select([0, child_ended], [], [])[0]:
                return None
            os.read(child_ended, 4096)


def _kill_all(worker: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for child in _children():
                    os.kill(child, signal.SIGKILL)
                os.waitpid(-1, 0)


def _children() -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent = (stat / "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                children.append(int(stat.name))
    return children
