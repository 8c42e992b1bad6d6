"""Measure this process, and use up its memory mappings."""

from __future__ import annotations

import ctypes
import gc
import mmap
import os
import time
from pathlib import Path


def cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def footprint() -> dict[str, int]:
    gc.collect()
    if not gc.get_freeze_count():
        # What is alive after the warm-up is mostly the framework, and slow to search each time.
        gc.freeze()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        # glibc keeps freed pages resident, in a heap for each thread that has run.
        trim(ctypes.c_size_t(0))
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {"rss_bytes": pages * mmap.PAGESIZE, "mappings": _mappings()}


def leave_mappings(free: int) -> None:
    """Take all but `free` of the mappings that the kernel allows a process."""
    pages = int(Path("/proc/sys/vm/max_map_count").read_text()) - _mappings() - free
    if pages <= 0:
        return
    libc = ctypes.CDLL(None, use_errno=True)
    libc.mmap.restype = ctypes.c_ssize_t
    page = ctypes.c_size_t(mmap.PAGESIZE)
    length = ctypes.c_size_t(pages * mmap.PAGESIZE)
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
    start = libc.mmap(None, length, 0, flags, -1, ctypes.c_long(0))
    # Neighbouring pages with different permissions cannot be merged into one mapping.
    if start == -1 or any(
        libc.mprotect(ctypes.c_void_p(start + n * mmap.PAGESIZE), page, mmap.PROT_READ)
        for n in range(1, pages, 2)
    ):
        raise OSError(ctypes.get_errno(), "cannot use up the process's mappings")


def _mappings() -> int:
    # Line by line: a buffer for the whole file would itself take a mapping.
    with Path("/proc/self/maps").open("rb") as maps:
        return sum(1 for _ in maps)
