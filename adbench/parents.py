"""Warm parents: processes that have paid for start-up once, and fork a worker for each job."""

import os
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Self

import psutil

from adbench.job import Job
from adbench.runners import runners
from adbench.supervisor import TICK_S, Cancelled, Warden, furnish, readable, start_fresh

# Each idle parent holds from 10 MB (bare Python) to 1 GB (Enzyme).
_MOST_IDLE = 4
# After this many parents in a row have died without serving, their jobs start fresh.
_MOST_FAILURES = 2
_FORK_S = 30.0

# A parent's command, what it loads, and its environment variables.
Kind = tuple[tuple[str, ...], tuple[str, ...], tuple[tuple[str, str], ...]]


class ParentLost(Exception):
    """It died or hung, which says nothing of any case."""


class Parent:
    """It runs under a warden of its own, so it and all its forks end when the host does."""

    def __init__(self) -> None:
        self._held = ExitStack()
        self._lock = threading.Lock()
        self._warden: Warden | None = None
        self.rss_bytes = 0
        # The seconds of its start-up that a fresh job would have spent on its own clock.
        self.spared_s = 0.0
        self.lost = False

    def start(self, kind: Kind) -> None:
        """Unless it has been started. Raises `ParentLost`."""
        command, preload, variables = kind
        with self._lock, self._or_lost():
            if self._warden:
                return
            folder = tempfile.TemporaryDirectory(prefix="adbench-", ignore_cleanup_errors=True)
            home = Path(self._held.enter_context(folder)).resolve()
            furnish(home)
            self._orders = self._held.enter_context(_new_pipe(home / "orders"))
            self._replies = self._held.enter_context(_new_pipe(home / "replies"))
            started = start_fresh([*command, str(home), *preload], dict(variables), home)
            self._warden = self._held.enter_context(started)

    def wait(self, seconds: float, cancel: threading.Event | None) -> None:
        """Until it takes orders. Raises `ParentLost`."""
        with self._lock, self._or_lost():
            assert self._warden
            if readable([self._warden.reports], 0):
                raise ParentLost("the warm parent died")
            if not self.rss_bytes:
                self.spared_s = float(self._reply(seconds, cancel))
                self.rss_bytes = sum(p.memory_info().rss for p in self._warden.process.children())
                if not self.rss_bytes:
                    raise ParentLost("the warm parent died")

    @contextmanager
    def fork(self, folder: Path) -> Iterator[Warden]:
        with ExitStack() as ours:
            stop = ours.enter_context(_new_pipe(folder / "stop"))
            ends = []
            for name in "report", "log":
                os.mkfifo(folder / name)
                ends.append(os.open(folder / name, os.O_RDONLY | os.O_NONBLOCK))
                ours.callback(os.close, ends[-1])
            with self._lock, self._or_lost():
                self._orders.write(bytes(folder) + b"\n")
                # No warden is reaped before the next order, so the number is still its own.
                process = psutil.Process(int(self._reply(_FORK_S, None)))
            yield Warden(process, stop, *ends)

    def _reply(self, seconds: float, cancel: threading.Event | None) -> bytes:
        assert self._warden
        replies, output, reports = self._replies.fileno(), self._warden.output, self._warden.reports
        deadline = time.monotonic() + seconds
        while replies not in (ready := readable([replies, output, reports], TICK_S)):
            if cancel and cancel.is_set():
                raise Cancelled
            if reports in ready or time.monotonic() > deadline:
                raise ParentLost("the warm parent died or hung")
            if ready:
                os.read(output, 2**16)
        return os.read(replies, 4096)

    @contextmanager
    def _or_lost(self) -> Iterator[None]:
        if self.lost:
            raise ParentLost("the warm parent died")
        try:
            yield
        except BaseException as error:
            self.lost = True
            if isinstance(error, OSError | ValueError | psutil.Error):
                raise ParentLost(f"the warm parent is out of reach: {error}") from error
            raise

    def close(self) -> None:
        self._held.close()


def _new_pipe(path: Path) -> IO[bytes]:
    """A named pipe, opened at both ends so that neither side waits for the other to open it."""
    os.mkfifo(path)
    return path.open("r+b", buffering=0)


def _kind_for(job: Job) -> Kind | None:
    # On macOS, system libraries abort in a fork that does not exec.
    if sys.platform != "linux" or not job.may_start_warm:
        return None
    runner = runners()[job.environment.framework]
    preload = runner.preload(job.source.text, job.code.path.resolve().parent)
    return job.environment.parent_command, preload, tuple(job.variables.items())


class Parents:
    """One for each environment, set of variables and set of imports, started on demand."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # The one that was lent longest ago comes first.
        self._current: dict[Kind, Parent] = {}
        self._borrowers = Counter[Parent]()
        self._failures = Counter[Kind]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._current.clear()
            self._retire()

    def foresee(self, jobs: Iterable[Job]) -> None:
        """Start the sweep's first parent, so that it loads while its environment is probed."""
        if not self._current and (kind := next(filter(None, map(_kind_for, jobs)), None)):
            with self._borrowing(kind) as parent, suppress(ParentLost):
                parent.start(kind)

    @contextmanager
    def lend(self, job: Job, cancel: threading.Event | None) -> Iterator[Parent | None]:
        """A living parent for this job, or None if the job must start fresh."""
        kind = _kind_for(job)
        while kind and self._failures[kind] < _MOST_FAILURES:
            with self._borrowing(kind) as parent:
                try:
                    parent.start(kind)
                    parent.wait(job.bounds.start_s, cancel)
                except ParentLost:
                    continue
                self._failures[kind] = 0
                yield parent
                return
        yield None

    @contextmanager
    def _borrowing(self, kind: Kind) -> Iterator[Parent]:
        with self._lock:
            parent = self._current.pop(kind) if kind in self._current else Parent()
            self._current[kind] = parent
            self._borrowers[parent] += 1
        try:
            yield parent
        finally:
            with self._lock:
                self._borrowers[parent] -= 1
                if parent.lost and self._current.get(kind) is parent:
                    del self._current[kind]
                    self._failures[kind] += 1
                self._retire()

    def _retire(self) -> None:
        idle = [kind for kind, parent in self._current.items() if not self._borrowers[parent]]
        for kind in idle[:-_MOST_IDLE]:
            del self._current[kind]
        for parent, borrowers in list(self._borrowers.items()):
            if not borrowers and parent not in self._current.values():
                del self._borrowers[parent]
                parent.close()
