"""Kill a sweep of mixed jobs at random moments, and resume it. A benchmark uses this too."""

import random
import subprocess
import sys
import time
from collections import Counter

import psutil
import pyarrow.parquet as pq

CODE = {
    "pass": "pass",
    "error": "1 / 0",
    "crash": "import ctypes; ctypes.string_at(8)",
    "timeout": "import time; time.sleep(600)",
}


def write_cases(folder, count, seed):
    """Each case's id, with its right outcome."""
    outcomes = [*CODE, *random.Random(seed).choices(list(CODE), [70, 15, 13, 2], k=count - 4)]
    for number, outcome in enumerate(outcomes):
        case = folder / f"{outcome}-{number}"
        case.mkdir(parents=True)
        (case / "job.py").write_text(CODE[outcome])
        known = f'known = [{{ outcome = "{outcome}" }}]' * (outcome != "pass")
        limit = "limits.timeout = 0.3" * (outcome == "timeout")
        (case / "case.toml").write_text(f'title = "T"\nscript = "job.py"\n{known}\n{limit}')
    return {f"{outcome}-{number}": outcome for number, outcome in enumerate(outcomes)}


def survivors(processes, seconds=10):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + seconds
    while (left := list(filter(alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def kill_and_resume(folder, count, kills, seed):
    """What went wrong, as a count of each kind."""
    right, chance = write_cases(folder / "cases", count, seed), random.Random(seed)
    results, faults = folder / "results", Counter()
    command = [sys.executable, "-m", "adbench", "run", "cases", "--resume", "--results", "results"]
    for stop_at in sorted(chance.sample(range(1, count * 3 // 4), kills)):
        with subprocess.Popen([*command, "-j", "2"], cwd=folder, stdout=subprocess.PIPE) as host:
            before = len(list(results.glob("*.parquet")))
            jobs = (line for line in host.stdout if line.startswith(b"["))
            for _ in range(max(1, stop_at - before)):
                next(jobs)
            time.sleep(chance.uniform(0, 0.05))
            below = psutil.Process(host.pid).children(recursive=True)
            host.kill()
        faults["hosts that ended before the kill"] += host.returncode != -9
        faults["processes that outlived the host"] += len(survivors(below))
        faults["rows lost"] += len(pq.read_table(results, columns=["row_id"])) < stop_at
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    rows = pq.read_table(results, columns=["case_id", "outcome"]).to_pylist()
    times = Counter(row["case_id"] for row in rows)
    faults["jobs not recorded exactly once"] = sum(times[name] != 1 for name in right)
    faults["wrong outcomes"] = sum(row["outcome"] != right[row["case_id"]] for row in rows)
    return dict(faults)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited two minutes in vain"
        time.sleep(0.02)
