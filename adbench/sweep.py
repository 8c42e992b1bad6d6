"""Run many jobs side by side, and record each as it ends."""

import secrets
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from datetime import UTC, datetime
from itertools import islice

from adbench.execution import execute
from adbench.job import Job
from adbench.row import Row


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"


def sweep(jobs: Iterable[Job], run_id: str, workers: int, record: Callable[[Row], None]) -> None:
    """`record` is called on the job's own thread, where Ctrl-C cannot cut it short."""
    cancel = threading.Event()
    waiting = iter(jobs)
    running: set[Future[None]] = set()

    def attempt(job: Job) -> None:
        record(execute(job, run_id, cancel))

    with ThreadPoolExecutor(workers) as pool:
        try:
            while True:
                running |= {
                    pool.submit(attempt, j) for j in islice(waiting, workers - len(running))
                }
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                for future in done:
                    future.result()
        finally:
            cancel.set()
