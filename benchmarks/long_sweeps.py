"""The host's cost in a short and a long sweep, and what is lost when a long one is killed.

python benchmarks/long_sweeps.py
"""

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.interruptions import kill_and_resume

ADBENCH = [sys.executable, "-m", "adbench"]


def host_cost(folder: Path, jobs: int) -> dict[str, float]:
    """Of the host alone. Its peak comes at the end, when it reads every row for its summary."""
    command = [*ADBENCH, "run", "job.py", "--repeat", str(jobs), "--results", f"{jobs}"]
    cpu, megabytes = 0.0, []
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as host:
        while host.status() != psutil.STATUS_ZOMBIE:
            cpu = sum(host.cpu_times()[:2])
            megabytes.append(host.memory_info().rss / 1e6)
            time.sleep(0.05)
    assert host.returncode == 0
    return {
        "CPU ms a job": cpu / jobs * 1000,
        "median MB": median(megabytes),
        "peak MB": max(megabytes),
    }


def stopping_time(folder: Path) -> float:
    (folder / "long.py").write_text("import jax, time; time.sleep(600)")
    command = [*ADBENCH, "run", "long.py", "--repeat", "9"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as host:
        time.sleep(8)
        began = time.monotonic()
        host.send_signal(signal.SIGINT)
    return time.monotonic() - began


def answering_time(*arguments: str) -> float:
    began = time.monotonic()
    subprocess.run([*ADBENCH, *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    for word in "--help", "list":
        print(f"adbench {word}: {median(answering_time(word) for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"Ctrl-C: {stopping_time(folder):.2f} s")
        (folder / "job.py").write_text("pass")
        short, long = (host_cost(folder, jobs) for jobs in (options.jobs // 10, options.jobs))
        print(f"The host, in {options.jobs} jobs and against a tenth of them:")
        for measure, cost in long.items():
            print(f"  {measure}: {cost:.0f}, {cost / short[measure]:.2f} times", flush=True)
        for fault, count in kill_and_resume(folder, options.jobs, options.kills, seed=1).items():
            print(f"{fault}: {count}")


if __name__ == "__main__":
    main()
