"""The same small PyTorch scripts under adbench, warm, and with a fresh process for each.

python benchmarks/torch_speed.py PATH/TO/ENVIRONMENT
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq
from speed import timed

SCRIPT = """import torch

slope = torch.func.grad(lambda x: torch.sum(torch.sin(x) * {n}))(torch.zeros(3))
assert slope.tolist() == [{n}] * 3
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path, help="a venv or conda environment with PyTorch")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--sample", type=int, default=4, help="how many are also run fresh")
    options = parser.parse_args()
    seconds = partial(timed, time.monotonic)
    python = str(options.environment.absolute() / "bin/python")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scripts = [f"case{n}.py" for n in range(options.count)]
        for n, script in enumerate(scripts):
            (folder / script).write_text(SCRIPT.format(n=n + 2))
        alone = [[python, script] for script in scripts[: options.sample]]
        adbench = [sys.executable, "-m", "adbench", "run", "--env", f"torch:{python}", "-j", "1"]
        # Half before and half after, since a shared machine's speed drifts.
        fresh = seconds(folder, *alone[::2])
        warm = seconds(folder, [*adbench, *scripts]) / options.count
        fresh = (fresh + seconds(folder, *alone[1::2])) / len(alone)
        rows = pq.read_table(folder / "adbench-results").to_pylist()
    assert [(row["outcome"], row["start"]) for row in rows] == [("pass", "warm")] * options.count
    print(f"a fresh process {fresh:8.3f} s a case")
    print(f"adbench -j 1    {warm:8.3f} s a case, start-up included: {fresh / warm:.1f} times")


if __name__ == "__main__":
    main()
