"""The `adbench` command. A command's code is imported only when it is called, to start quickly."""

import atexit
import gc
import io
import signal
import sys

from adbench.cli import app
from adbench.errors import AdbenchError


def main() -> None:
    # Searching imported modules for garbage, again and again, is much of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # So that `kill` ends a sweep as tidily as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The locale may have no way to write a character of a case's title.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app.app(prog_name="adbench")
    except AdbenchError as error:
        from adbench.terminal import printable

        for line in printable(str(error)).splitlines():
            print(line if line.startswith(" ") else f"error: {line}", file=sys.stderr)
        sys.exit(error.exit_status)
