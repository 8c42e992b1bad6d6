"""Facts about the machine that jobs run on."""

import os
import platform
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import psutil


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def memory_bytes() -> int:
    return int(psutil.virtual_memory().total)


@cache
def cpu_model() -> str:
    if sys.platform == "darwin":
        return subprocess.getoutput("sysctl -n machdep.cpu.brand_string")
    return _find("/proc/cpuinfo", r"model name\s*: (.*)") or platform.machine()


@cache
def operating_system() -> str:
    # A kernel's full release string can hold the name of whoever built it.
    return f"{platform.system()} {re.split(r'[^0-9.]', platform.release())[0]} {platform.machine()}"


def mapping_limit() -> int | None:
    """How many memory mappings a process may have. None where they cannot be counted."""
    limit = _find("/proc/sys/vm/max_map_count", r"(\d+)")
    return int(limit) if limit else None


def kernel_oom_kills() -> int:
    return int(_find("/proc/vmstat", r"oom_kill (\d+)") or 0)


def _find(file: str, pattern: str) -> str | None:
    try:
        match = re.search(pattern, Path(file).read_text(encoding="utf-8"))
    except OSError:
        return None
    return match[1] if match else None
