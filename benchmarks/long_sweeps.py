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

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from interruptions import kill_and_resume

ADBENCH = [sys.executable, "-m", "adbench"]


def host_cost(folder: Path, jobs: int) -> tuple[float, float]:
    """Its own CPU seconds a job, and its peak resident megabytes."""
    command = [*ADBENCH, "run", "job.py", "--repeat", str(jobs), "--results", f"{jobs}"]
    cpu, peak = 0.0, 0
    with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as host:
        while host.status() != psutil.STATUS_ZOMBIE:
            cpu, peak = sum(host.cpu_times()[:2]), max(peak, host.memory_info().rss)
            time.sleep(0.05)
    assert host.returncode == 0
    return cpu / jobs, peak / 1e6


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
        print(f"adbench {word}: {sorted(answering_time(word) for _ in range(5))[2]:.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"Ctrl-C: {stopping_time(folder):.2f} s")
        (folder / "job.py").write_text("pass")
        short, long = (host_cost(folder, jobs) for jobs in (options.jobs // 10, options.jobs))
        print(
            f"{options.jobs} jobs against a tenth of them: "
            f"{long[0] / short[0]:.2f} times the host's CPU a job ({long[0] * 1000:.1f} ms), "
            f"{long[1] / short[1]:.2f} times its memory ({long[1]:.0f} MB)",
            flush=True,
        )
        for fault, count in kill_and_resume(folder, options.jobs, options.kills, seed=1).items():
            print(f"{fault}: {count}")


if __name__ == "__main__":
    main()
