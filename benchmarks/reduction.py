"""Bury corpus crashes in working code, and reduce each with adbench and with shrinkray.

python benchmarks/reduction.py --shrinkray PATH/TO/shrinkray
"""

import argparse
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.padding import lines_of, pad_python

from adbench.cases.discovery import find_variant
from adbench.engine.job import Job, Options
from adbench.environments.spec import parse_pins
from adbench.frameworks.interface import Preparation
from adbench.frameworks.registry import frameworks
from adbench.triage.standalone import standalone

CRASHES = {"jax-39264-*": "jax==0.10.0", "xla-48719-*": "jax==0.8.2", "jax-33348-*": "jax==0.6.2"}


def timed(command: list[str], folder: Path, budget: float) -> float:
    began = time.monotonic()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        with suppress(subprocess.TimeoutExpired):
            assert process.wait(budget) == 0
        process.send_signal(signal.SIGINT)
    return time.monotonic() - began


def compare(folder: Path, name: str, shrinkray: str | None, budget: float) -> None:
    case, variant = find_variant(name, "default")
    environment = frameworks()["jax"].prepare(parse_pins(CRASHES[name]), Preparation(print))
    big = pad_python(standalone(Job(case, variant, environment, Options())))
    (folder / "big.py").write_text(big)
    reduce = ["adbench", "reduce", "big.py", "--env", CRASHES[name], "--output", "small.py"]
    ours = timed([sys.executable, "-m", *reduce], folder, budget)
    small = lines_of((folder / "small.py").read_text())
    print(f"{case.id}, {lines_of(big)} lines: adbench {small} lines in {ours:.0f} s", flush=True)
    if shrinkray:
        # A fresh process for each try, which must die of the same signal.
        python = shlex.quote(environment.command[0])
        status = (
            128
            - subprocess.run(
                [environment.command[0], folder / "big.py"], capture_output=True
            ).returncode
        )
        test = folder / "test.sh"
        test.write_text(f'#!/bin/sh\n{python} "$1"\ntest $? = {status}\n')
        test.chmod(0o755)
        flags = ["--ui=basic", "--no-history", "--memory-limit=0", "--parallelism=2"]
        theirs = timed([shrinkray, *flags, str(test), "big.py"], folder, budget)
        left = lines_of((folder / "big.py").read_text())
        print(f"  shrinkray {left} lines in {theirs:.0f} s, {theirs / ours:.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shrinkray", help="its command; it needs Python 3.12 or later")
    parser.add_argument("--budget", type=float, default=300, help="seconds for each reducer")
    parser.add_argument("--case", action="append", choices=CRASHES)
    options = parser.parse_args()
    for name in options.case or CRASHES:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), name, options.shrinkray, options.budget)


if __name__ == "__main__":
    main()
