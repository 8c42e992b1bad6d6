"""What was seen of one job, before any judgement."""

import json
import os
import signal
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

LOG_HEAD_BYTES = 16_000
LOG_TAIL_BYTES = 48_000
_LINE_END_BYTES = 1_000

# In the log of a job that ran out of time, the stack follows this line.
STOPPED_LINE = "[adbench: out of time. It sends SIGABRT, to learn where the job is.]"

Event = dict[str, Any]


class BoundedLog:
    """The start and the end of a stream, however long it is."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._size, self._has_gap = 0, False

    def read_from(self, descriptor: int) -> bool:
        """False at the end of the stream."""
        self.add(chunk := os.read(descriptor, 2**20))
        return bool(chunk)

    def add(self, chunk: bytes) -> None:
        self._kept += chunk
        self._size += len(chunk)
        if len(self._kept) > LOG_HEAD_BYTES + LOG_TAIL_BYTES:
            lines = bytes(self._kept[LOG_HEAD_BYTES:]).split(b"\n")
            self._kept[LOG_HEAD_BYTES:] = b"\n".join(map(_shortened, lines))
        if (excess := len(self._kept) - LOG_HEAD_BYTES - LOG_TAIL_BYTES) > 0:
            del self._kept[LOG_HEAD_BYTES : LOG_HEAD_BYTES + excess]
            self._has_gap = True

    def text(self) -> str:
        lost = self._size - len(self._kept)
        gap = f"\n[... {lost:,} bytes left out ...]\n".encode() if self._has_gap else b""
        kept = self._kept[:LOG_HEAD_BYTES] + gap + self._kept[LOG_HEAD_BYTES:]
        return kept.decode(errors="replace")


def _shortened(line: bytes) -> bytes:
    """One frame of a Julia backtrace can be long enough to push the crash's cause out of a log."""
    if len(line) <= 3 * _LINE_END_BYTES:
        return line
    return line[:_LINE_END_BYTES] + b" [...] " + line[-_LINE_END_BYTES:]


def signal_name(status: int | None) -> str | None:
    if status is None or status >= 0:
        return None
    try:
        return signal.Signals(-status).name
    except ValueError:
        return f"SIG{-status}"


@dataclass
class Observation:
    # The exit status, negative for a signal, or None if the harness stopped the job.
    status: int | None = None
    timed_out: bool = False
    # Whether it was using no CPU when its time ran out.
    was_waiting: bool = False
    # Why nothing here can be held against the framework.
    fault: str = ""
    phase: str = "start"
    exception: Event | None = None
    # Exceptions in its tests and threads, each with `where` it was. They did not end the job.
    failures: list[Event] = field(default_factory=list)
    # How the first child process to fail ended, as in `status`.
    child_status: int = 0
    # For a script with tests: whether they `finished`, and how many `ran` or were `skipped`.
    tests: Event | None = None
    # The first NaN or Inf in a result that has nothing to be compared with.
    nonfinite: Event | None = None
    plain: Event | None = None
    # What the check of a user's function found.
    check: Event | None = None
    # What a job that was sent on an errand has to tell.
    reports: list[Event] = field(default_factory=list)
    values: list[Event] = field(default_factory=list)
    points: list[Event] = field(default_factory=list)
    log: str = ""
    wall_s: float = 0.0
    cpu_s: float = 0.0
    peak_rss_bytes: int = 0
    # It is told what a long check is doing.
    on_progress: Callable[[str], None] | None = None
    _unfinished: bytes = b""

    @property
    def signal(self) -> str | None:
        return signal_name(self.status)

    @property
    def last_line(self) -> str:
        return self.log.strip().rpartition("\n")[2][:500]

    def feed(self, data: bytes) -> None:
        """Take in more of the worker's channel. A line that a crash cut short is never read."""
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            try:
                self._take(json.loads(line))
            except (ValueError, KeyError, AttributeError, TypeError):
                self.fault = f"the worker sent something unreadable: {line[:80]!r}"

    def _take(self, event: Event) -> None:
        match event.pop("event"):
            case "phase":
                self.phase = event["name"]
            case "value":
                self.values.append(event)
            case "plain":
                self.plain = event
            case "check":
                self.check = event
            case "report":
                self.reports.append(event)
            case "progress":
                if self.on_progress:
                    self.on_progress(event["text"])
            case "point":
                self.points.append(event)
            case "exception":
                self.exception = event
            case "failure":
                self.failures.append(event)
            case "child":
                self.child_status = self.child_status or event["status"]
            case "tests":
                self.tests = event
            case "nonfinite":
                self.nonfinite = event
            case "unfit":
                self.fault = event["reason"]
            case unknown:
                raise ValueError(unknown)
