"""The wardens of a Python fork server. Each watches job after job, so that a job costs one fork."""

from __future__ import annotations

import contextlib
import os
import signal
from pathlib import Path

from . import warden

_IDLE, _BUSY = b"+", b"-"
_LONGEST_ORDER = 4096


def serve(home: Path, greeting: bytes) -> Path:
    """Returns only in a worker, with its job's folder."""
    orders = os.open(home / "orders", os.O_RDONLY)
    replies = os.open(home / "replies", os.O_WRONLY)
    os.write(replies, greeting)
    news = _keep_one_idle()
    os.setsid()
    while True:
        # The worker is forked ahead of its job, while the host still records the last one.
        waiting, go = os.pipe()
        if not (worker := warden.fork_worker()):
            break
        os.close(waiting)
        order = _await_order(orders)
        os.write(news, _BUSY)
        folder = Path(os.fsdecode(order))
        with (folder / "stop").open("rb", 0) as stop, (folder / "report").open("wb", 0) as report:
            os.write(replies, b"%d\n" % os.getpid())
            with contextlib.suppress(BrokenPipeError):
                os.write(go, order)
            os.close(go)
            ending = warden.watch(worker, stop.fileno())
            os.write(news, _IDLE)
            with contextlib.suppress(BrokenPipeError):
                report.write(ending)
            # Until the host lets go, it would take any child of ours for part of that job.
            stop.read()
    for descriptor in orders, replies, news, go:
        os.close(descriptor)
    folder = Path(os.fsdecode(_await_order(waiting)))
    os.close(waiting)
    with (folder / "log").open("wb", 0) as log:
        for standard in 1, 2:
            os.dup2(log.fileno(), standard)
    return folder


def _keep_one_idle() -> int:
    """Returns only in a new warden, with the pipe on which it says whether it is idle."""
    heard, told = os.pipe()
    # A warden that was killed may have been counted idle. The host replaces a server that ends.
    signal.signal(signal.SIGCHLD, lambda *_: os._exit(1))
    while os.fork():
        idle = 1
        while idle:
            idle += 1 if os.read(heard, 1) == _IDLE else -1
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.close(heard)
    return told


def _await_order(pipe: int) -> bytes:
    """The host sends one order at a time, so a read takes a whole one."""
    if not (order := os.read(pipe, _LONGEST_ORDER)):
        os._exit(0)
    return order.rstrip(b"\n")
