"""Where jobs can run."""

import select
import sys

from adbench.errors import HarnessError


def require_unix() -> None:
    """Call this before anything is built or run. Commands that only read work anywhere."""
    if sys.platform == "win32" or not hasattr(select, "poll"):
        raise HarnessError("adbench cannot run cases on Windows itself; install it in WSL")
