"""The same small cases under adbench, a fresh process each, pytest-forked, and no isolation.

python benchmarks/speed.py
python benchmarks/speed.py --count 600 --sample 6 --rounds 1 --env PATH/TO/JULIA/PROJECT
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median

import pyarrow.parquet as pq
from uv import find_uv_bin

JAX = """import jax
import jax.numpy as jnp

slope = jax.jit(jax.grad(lambda x: jnp.sum(jnp.sin(x) * {n})))(jnp.zeros(3))
assert slope.tolist() == [{n}] * 3
"""
ENZYME = """using Enzyme
f(x) = {n} * sin(x[1]) + x[2] * x[2]
@assert gradient(Reverse, f, zeros(2))[1] == [{n}, 0]
"""
# JAX is imported before pytest forks, which is the best that pytest-forked can do.
TESTS = """import glob, runpy, jax, pytest

@pytest.mark.parametrize("script", sorted(glob.glob("cases/*.py")))
def test(script):
    runpy.run_path(script)
"""
TOGETHER = {
    ".py": "import runpy, sys; [runpy.run_path(script) for script in sys.argv[1:]]",
    ".jl": "foreach(script -> Base.include(Module(), abspath(script)), ARGS)",
}
FRESH, FORKED, ONE, TWO = "a fresh process", "pytest-forked", "adbench -j 1", "adbench -j 2"

Times = dict[str, float]


def seconds(folder: Path, *commands: list[str]) -> float:
    variables = os.environ | {"JAX_PLATFORMS": "cpu"}
    began = time.monotonic()
    for command in commands:
        subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def measure(folder: Path, count: int, sample: int, project: str | None) -> Iterator[Times]:
    """One round after another, each with the seconds that every way took for all the cases."""
    suffix, code = (".jl", ENZYME) if project else (".py", JAX)
    scripts = [f"cases/case{n}{suffix}" for n in range(count)]
    (folder / "cases").mkdir()
    for n, script in enumerate(scripts):
        (folder / script).write_text(code.format(n=n + 2))
    (folder / "test_all.py").write_text(TESTS)
    alone = ["julia", f"--project={project}"] if project else [sys.executable]
    adbench = [sys.executable, "-m", "adbench", "run", "--env", project or sys.executable]
    seconds(folder, [*adbench, scripts[0], "--results", "first"])

    # pytest-forked 1.7.5 fails on pytest 9.2, so it gets a pytest of its own, with no other plugin.
    install = [find_uv_bin(), "pip", "install", "-q", "--compile-bytecode", "--target", "tools"]
    seconds(folder, [*install, "--python", sys.executable, "pytest==8.4.*", "pytest-forked"])
    forked = ["env", "PYTHONPATH=tools", sys.executable, "-m", "pytest", "test_all.py"]
    forked += ["--disable-plugin-autoload", "-p", "pytest_forked", "--forked"]

    def fresh(some: list[str]) -> float:
        return seconds(folder, *([*alone, script] for script in some)) * count / sample

    while True:
        # Half before and half after, since a shared machine's speed drifts.
        times = {FRESH: fresh(scripts[: sample // 2])}
        if not project:
            times[FORKED] = seconds(folder, forked)
        times[ONE] = seconds(folder, [*adbench, "cases", "-j", "1"])
        times[TWO] = seconds(folder, [*adbench, "cases", "-j", "2"])
        together = [*alone, "-e" if project else "-c", TOGETHER[suffix], *scripts]
        times["no isolation"] = seconds(folder, together)
        times[FRESH] += fresh(scripts[sample // 2 : sample])
        rows = pq.read_table(folder / "adbench-results").to_pylist()
        assert [(row["outcome"], row["start"]) for row in rows] == [("pass", "warm")] * 2 * count
        shutil.rmtree(folder / "adbench-results")
        yield times


def speed_up(rounds: list[Times], way: str, against: str) -> str:
    ratios = [times[against] / times[way] for times in rounds]
    return f"{median(ratios):.2f} times {against} ({min(ratios):.2f} to {max(ratios):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--sample", type=int, default=10, help="run fresh, and scaled up to all")
    parser.add_argument("--rounds", type=int, default=3, help="each ratio is their median")
    parser.add_argument("--env", type=os.path.abspath, help="a Julia project with Enzyme")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        endless = measure(Path(folder), options.count, options.sample, options.env)
        rounds = list(islice(endless, options.rounds))
    for way in rounds[0]:
        each = median(times[way] for times in rounds) / options.count
        print(f"{way:16}{each:8.3f} s a case, {speed_up(rounds, way, FRESH)}")
    for way, against in (TWO, ONE), (ONE, FORKED):
        if against in rounds[0]:
            print(f"{way} is {speed_up(rounds, way, against)}")


if __name__ == "__main__":
    main()
