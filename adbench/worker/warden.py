"""The warden of one job: it starts the worker, and ends everything that the worker starts.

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
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

_LIBC = ctypes.CDLL(None)
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_FAULTS = signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE

# The pid, exit status and usage of each process that has been reaped.
_Endings = list[tuple[int, int, resource.struct_rusage]]


def main(*command: str) -> None:
    if worker := fork_worker():
        watch_once(worker)
    try:
        # An ignored signal stays ignored across exec, so under nohup a case would act otherwise.
        for number in signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE:
            signal.signal(number, signal.SIG_DFL)
        os.execv(command[0], command)
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def attach(worker: str) -> None:
    """Watch a worker that is already a child: a Julia fork server forks it, then execs this."""
    watch_once(int(worker))


def fork_worker() -> int:
    """Returns as `os.fork` does."""
    # Orphans become our children, whatever process group or session they have moved to.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if worker := os.fork():
        return worker
    os.setsid()
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return 0


def watch_once(worker: int) -> NoReturn:
    report = watch(worker, stop=0)
    with contextlib.suppress(BrokenPipeError):
        os.write(1, report)
    os._exit(0)


def watch(worker: int, stop: int) -> bytes:
    """Wait until the worker ends or `stop` closes, kill all that is left, and give the report."""
    endings: _Endings = []
    with _child_endings() as child_ended:
        status = _wait(worker, stop, child_ended, endings)
    _kill_all(worker, endings)
    usages = [usage for _, _, usage in endings]
    # Children that the case never waited for.
    faults = [code for pid, code, _ in endings if pid != worker and -code in _FAULTS]
    peak = max((usage.ru_maxrss for usage in usages), default=0)
    report = {
        "status": status,
        "child_status": faults[0] if faults else 0,
        "cpu_s": sum(usage.ru_utime + usage.ru_stime for usage in usages),
        "peak_rss_bytes": peak * (1 if sys.platform == "darwin" else 1024),
    }
    return json.dumps(report).encode()


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        _LIBC.prctl(option, value, 0, 0, 0)


@contextlib.contextmanager
def _child_endings() -> Iterator[int]:
    """A pipe that gets a byte whenever a child ends. No later worker inherits any of this."""
    ended, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    yield ended
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.set_wakeup_fd(-1)
    os.close(ended)
    os.close(wakeup)


def _reap(options: int, endings: _Endings) -> tuple[int, int]:
    """Usage is taken child by child, since this process's totals would hold earlier jobs."""
    pid, status, usage = os.wait4(-1, options)
    if pid:
        endings.append((pid, os.waitstatus_to_exitcode(status), usage))
    return pid, status


def _wait(worker: int, stop: int, child_ended: int, endings: _Endings) -> int | None:
    """The worker's exit status, negative for a signal, or None if the host gave up first."""
    while True:
        pid, status = _reap(os.WNOHANG, endings)
        if pid == worker:
            return os.waitstatus_to_exitcode(status)
        if pid == 0:
            if stop in select.select([stop, child_ended], [], [])[0]:
                return None
            os.read(child_ended, 4096)


def _kill_all(worker: int, endings: _Endings) -> None:
    with contextlib.suppress(OSError):
        os.killpg(worker, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            if _reap(os.WNOHANG, endings)[0] == 0:
                for child in _children():
                    os.kill(child, signal.SIGKILL)
                _reap(0, endings)


def _children() -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent = (stat / "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                children.append(int(stat.name))
    return children
