"""Time and memory of `report` and `diff` on a million compacted rows, beside a plain read.

    python benchmarks/million_rows.py

The rows are copies of published ones under new names: 500 cases, 20 releases and 100 runs.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES, RELEASES, RUNS = 500, 20, 100


def write(folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from adbench import locations
    from adbench.results import dataset

    published = pq.read_table(locations.PUBLISHED_RESULTS)
    jobs = [(case, release) for release in range(RELEASES) for case in range(CASES)]
    base = published.take([(7 * case + release // 10) % len(published) for case, release in jobs])
    dataset.create(folder)
    for run in range(RUNS):
        columns = {
            "row_id": [os.urandom(16).hex() for _ in jobs],
            "run_id": [f"run-{run:03}"] * len(jobs),
            "started_at": [(run * len(jobs) + n) * 10**6 for n in range(len(jobs))],
            "case_id": [f"case-{case}" for case, _ in jobs],
            "variant": ["default"] * len(jobs),
            "case_hash": [f"{case:016x}" for case, _ in jobs],
            "env_id": [f"{release:016x}" for _, release in jobs],
            "env_spec": [f"jax==0.{release}" for _, release in jobs],
            "bridge": ["none"] * len(jobs),
            "framework": ["jax"] * len(jobs),
            "framework_version": [f"0.{release}" for _, release in jobs],
        }
        table = base
        for name, values in columns.items():
            field = table.schema.field(name)
            table = table.set_column(
                table.schema.get_field_index(name), field, pa.array(values, field.type)
            )
        with dataset.drafting(dataset.new_path(folder)) as file:
            pq.write_table(table, file, **dataset.WRITE_OPTIONS)


def measure(*arguments: str) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and peak MB. This process stays small: a child inherits its peak."""
    began = time.monotonic()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, int("diff" in arguments)):
        sys.exit(f"{arguments} failed")
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        many, one = f"{name}/many", f"{name}/one"
        measure(__file__, many)
        scan = f"import pyarrow.dataset as d\nfor _ in d.dataset({one!r}).to_batches(): pass"
        commands = {
            "compact": ["-m", "adbench", "compact", many, "--output", one],
            "pyarrow scan": ["-c", scan],
            "report": ["-m", "adbench", "report", "--results", one],
            "report --full": ["-m", "adbench", "report", "--results", one, "--full"],
            "info": ["-m", "adbench", "info", "case-7", "--results", one],
            "report, html": ["-m", "adbench", "report", "--results", one, "--format", "html"],
            "diff of releases": [
                "-m",
                "adbench",
                "diff",
                "jax==0.0",
                "jax==0.19",
                "--results",
                one,
            ],
            "diff of runs": ["-m", "adbench", "diff", "run-000", "run-099", "--results", one],
            "diff of folders": ["-m", "adbench", "diff", one, one],
        }
        figures = {label: measure(*command) for label, command in commands.items()}
    for label, (seconds, cpu, peak) in figures.items():
        ratio = cpu / figures["pyarrow scan"][1]
        print(f"{label:18}{seconds:6.1f} s{cpu:6.1f} CPU s{ratio:6.2f} x the scan{peak:7.0f} MB")


if __name__ == "__main__":
    write(Path(sys.argv[1])) if sys.argv[1:] else main()
