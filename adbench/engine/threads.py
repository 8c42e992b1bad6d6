"""Run many tasks side by side, and stop promptly when one fails or the user interrupts."""

import queue
import threading
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

Task = TypeVar("Task")

# Enough to kill a job and write a finished row. A reference evaluation is abandoned.
_WIND_DOWN_S = 1.0


def run_parallel(
    tasks: Iterable[Task],
    workers: int,
    perform: Callable[[Task, threading.Event], None],
    deadline: float | None = None,
) -> None:
    """`perform` runs on other threads, where Ctrl-C cannot cut it short, and is told to cancel.

    Raises `TimeoutError` once `time.monotonic()` is past `deadline`.
    """
    cancel, taking = threading.Event(), threading.Lock()
    waiting = iter(tasks)
    endings = queue.SimpleQueue[BaseException | None]()

    def work() -> None:
        try:
            while not cancel.is_set():
                with taking:
                    task = next(waiting, None)
                if task is None:
                    break
                perform(task, cancel)
        except BaseException as error:
            endings.put(error)
        else:
            endings.put(None)

    threads: list[threading.Thread] = []
    try:
        for _ in range(workers):
            thread = threading.Thread(target=work, daemon=True)
            thread.start()
            threads.append(thread)
        for _ in threads:
            left = deadline and min(max(0, deadline - time.monotonic()), threading.TIMEOUT_MAX)
            if error := endings.get(timeout=left):
                raise error
    except queue.Empty:
        raise TimeoutError from None
    finally:
        cancel.set()
        latest = time.monotonic() + _WIND_DOWN_S
        for thread in threads:
            thread.join(max(0, latest - time.monotonic()))
