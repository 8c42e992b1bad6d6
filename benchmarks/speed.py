"""The same small cases under adbench, a fresh process each, pytest-forked, and no isolation.

python benchmarks/speed.py
python benchmarks/speed.py --count 60 --sample 4 --env PATH/TO/JULIA/PROJECT
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def seconds(folder: Path, *commands: list[str]) -> float:
    variables = os.environ | {"JAX_PLATFORMS": "cpu"}
    began = time.monotonic()
    for command in commands:
        subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - began


def measure(folder: Path, count: int, sample: int, project: str | None) -> dict[str, float]:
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

    # Half before and half after, since a shared machine's speed drifts.
    times = {"a fresh process each": fresh(scripts[: sample // 2])}
    for workers in "12":
        times[f"adbench -j {workers}"] = seconds(folder, [*adbench, "cases", "-j", workers])
        if workers == "1" and not project:
            times["pytest-forked"] = seconds(folder, forked)
    together = [*alone, "-e" if project else "-c", TOGETHER[suffix], *scripts]
    times["no isolation"] = seconds(folder, together)
    times["a fresh process each"] += fresh(scripts[sample // 2 : sample])
    rows = pq.read_table(folder / "adbench-results").to_pylist()
    assert [(row["outcome"], row["start"]) for row in rows] == [("pass", "warm")] * 2 * count
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--sample", type=int, default=30, help="run fresh, and scaled up to all")
    parser.add_argument("--env", type=os.path.abspath, help="a Julia project with Enzyme")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        times = measure(Path(folder), options.count, options.sample, options.env)
    for name, total in times.items():
        ratio = times["a fresh process each"] / total
        print(f"{name:22}{total / options.count:8.3f} s a case {ratio:6.1f} times fresh")
    print(f"-j 2 against -j 1: {times['adbench -j 1'] / times['adbench -j 2']:.2f}")


if __name__ == "__main__":
    main()
