"""Run a job, warm if it can be, and decide whether a fresh process must confirm the result."""

import threading
from contextlib import nullcontext

from adbench.engine.attempt import attempt
from adbench.engine.job import Job
from adbench.outcome import SURPRISES, Outcome
from adbench.process.fork_server import ForkServers
from adbench.results.row import Row


def execute(
    job: Job, run_id: str, cancel: threading.Event | None = None, servers: ForkServers | None = None
) -> Row:
    """With `servers`, the job starts warm where it can, and is rerun fresh if that leaves doubt."""
    row, in_doubt = execute_once(job, run_id, cancel, servers)
    if not in_doubt:
        return row
    return attempt(job, run_id, cancel, None) | {"warm_outcome": row["outcome"]}


def execute_once(
    job: Job, run_id: str, cancel: threading.Event | None, servers: ForkServers | None
) -> tuple[Row, bool]:
    """Run the job with no rerun. Also says whether a fresh process should confirm the row."""
    lent = servers.lend(job.server_spec, job.bounds.start_s, cancel) if servers else nullcontext()
    with lent as server:
        row = attempt(job, run_id, cancel, server)
    if server is None:
        return row, False
    if row["verdict"] in SURPRISES or row["outcome"] == Outcome.BROKEN:
        return row, True
    # A fork's memory and time leave out its server's imports, which matters near a limit.
    near_memory = row["peak_rss_bytes"] + server.rss_bytes > job.bounds.memory_bytes
    near_time = row["wall_s"] + 2 * server.preload_s > job.bounds.run_s
    return row, near_memory or (near_time and row["outcome"] != Outcome.TIMEOUT)
