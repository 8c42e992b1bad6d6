"""The processes below a job's warden."""

import contextlib
import signal
import time
from collections.abc import Callable

import psutil

# A search reads every process on the machine, which at each look would cost a tenth of a core.
_SEARCH_INTERVAL_S = 0.25
_COUNT_INTERVAL_S, _GROWTH = 1.0, 1.03
# CPU time is counted in steps of 10 ms, so one step says nothing.
_WATCH_S, _BUSY_S = 0.25, 0.015


class ProcessTree:
    def __init__(self, root: psutil.Process) -> None:
        self._root = root
        self._members: set[psutil.Process] = set()
        self._next_search = self._next_count = 0.0
        self._shares = self._counted_at = 0

    def memory_bytes(self) -> int:
        """Resident memory. An address-space limit would make JIT compilers crash falsely."""
        if not self._members or time.monotonic() > self._next_search:
            self._search()
        resident = self._total(lambda process: process.memory_info().rss)
        if len(self._members) < 2 or not psutil.LINUX:
            return resident
        # Forks share pages, which a sum of resident sizes counts once for each. Counting shares
        # walks every page, so it is done only after some growth, or now and then.
        if resident > self._counted_at * _GROWTH or time.monotonic() > self._next_count:
            self._shares = self._total(lambda process: process.memory_full_info().pss)
            self._counted_at, self._next_count = resident, time.monotonic() + _COUNT_INTERVAL_S
        return self._shares

    def _total(self, size: Callable[[psutil.Process], int]) -> int:
        total = 0
        for process in self._members:
            with contextlib.suppress(psutil.Error):
                total += size(process)
        return total

    def _search(self) -> None:
        self._next_search = time.monotonic() + _SEARCH_INTERVAL_S
        with contextlib.suppress(psutil.Error):
            found = self._root.children(recursive=True)
            # Without a subreaper (macOS) an orphan leaves the tree, so members are remembered.
            self._members = {*found, *(p for p in self._members if p.is_running())}

    def is_waiting(self) -> bool:
        """Whether none of them uses the CPU, or is queued for it, over the next moment."""
        self._search()
        before, was_running = self._activity()
        time.sleep(_WATCH_S)
        after, is_running = self._activity()
        return not (was_running or is_running) and abs(after - before) < _BUSY_S

    def _activity(self) -> tuple[float, bool]:
        seconds, is_running = 0.0, False
        for process in self._members:
            with contextlib.suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
                is_running |= process.status() == psutil.STATUS_RUNNING
        return seconds, is_running

    def abort_worker(self) -> None:
        """Both Python and Julia print their stack on SIGABRT, even if stuck in native code."""
        with contextlib.suppress(psutil.Error):
            for process in self._root.children():
                process.send_signal(signal.SIGABRT)

    def kill(self) -> None:
        """The warden does this itself on Linux. This covers its death, and other systems."""
        for process in self._members:
            with contextlib.suppress(psutil.Error):
                process.kill()
