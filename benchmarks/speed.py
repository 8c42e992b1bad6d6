"""The same small cases under adbench, a fresh process each, pytest-forked, and no isolation.

python benchmarks/speed.py
python benchmarks/speed.py --written-once --quick --rounds 1
python benchmarks/speed.py --count 600 --sample 6 --rounds 1 --env PATH/TO/JULIA/PROJECT
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

import pyarrow.parquet as pq
from uv import find_uv_bin

from adbench.cases.discovery import find_cases
from adbench.frameworks.registry import frameworks

JAX = """import jax
import jax.numpy as jnp

slope = jax.jit(jax.grad(lambda x: jnp.sum(jnp.sin(x) * {n})))(jnp.zeros(3))
assert slope.tolist() == [{n}] * 3
"""
ENZYME = """using Enzyme
f(x) = {n} * sin(x[1]) + x[2] * x[2]
@assert gradient(Reverse, f, zeros(2))[1] == [{n}, 0]
"""
WRITTEN_ONCE = """title = "A small gradient"

[computation]
function = "sum(sin(x) * {n})"
transform = ["jit", "grad"]
inputs.x = [0.1, 0.2, 0.3]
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


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(clock: Callable[[], float], folder: Path, *commands: list[str]) -> float:
    variables = os.environ | {"JAX_PLATFORMS": "cpu"}
    began = clock()
    for command in commands:
        subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.DEVNULL, check=True)
    return clock() - began


def write_case(script: Path, n: int, *, once: bool) -> None:
    """A written-once case goes in `once/`, and its generated program becomes the script."""
    is_julia = script.suffix == ".jl"
    script.parent.mkdir(exist_ok=True)
    if not once:
        script.write_text((ENZYME if is_julia else JAX).format(n=n))
        return
    file = script.parents[1] / "once" / f"{script.stem}.toml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(WRITTEN_ONCE.format(n=n))
    plan = find_cases([str(file)])[0].variants["default"].once.plan
    program = frameworks()["enzyme" if is_julia else "jax"].lower(plan)
    script.write_text(f"{program.text}\nprint(plain(), run())\n")


def pytest_forked(folder: Path) -> list[str]:
    # pytest-forked 1.7.5 fails on pytest 9.2, so it gets a pytest of its own, with no other plugin.
    install = [find_uv_bin(), "pip", "install", "-q", "--compile-bytecode", "--target", "tools"]
    packages = ["--python", sys.executable, "pytest==8.4.*", "pytest-forked"]
    subprocess.run([*install, *packages], cwd=folder, check=True)
    (folder / "test_all.py").write_text(TESTS)
    pytest = ["env", "PYTHONPATH=tools", sys.executable, "-m", "pytest", "test_all.py"]
    return [*pytest, "--disable-plugin-autoload", "-p", "pytest_forked", "--forked"]


def measure(folder: Path, options: argparse.Namespace) -> Iterator[Times]:
    """One round after another, each with the seconds that every way took for all the cases."""
    count, sample, project = options.count, options.sample, options.env
    seconds = partial(timed, children_cpu if options.cpu else time.monotonic)
    suffix, cases = ".jl" if project else ".py", "once" if options.written_once else "cases"
    scripts = [f"cases/case{n}{suffix}" for n in range(count)]
    for n, script in enumerate(scripts):
        write_case(folder / script, n + 2, once=options.written_once)
    alone = ["julia", f"--project={project}"] if project else [sys.executable]
    adbench = [sys.executable, "-m", "adbench", "run", "--env", project or sys.executable]
    seconds(folder, [*adbench, scripts[0], "--results", "first"])

    ways = {ONE: [*adbench, cases, "-j", "1"]}
    if not options.quick:
        ways[TWO] = [*adbench, cases, "-j", "2"]
        ways |= {} if project else {FORKED: pytest_forked(folder)}
        ways["no isolation"] = [*alone, "-e" if project else "-c", TOGETHER[suffix], *scripts]

    def fresh(some: list[str]) -> float:
        return seconds(folder, *([*alone, script] for script in some)) * count / sample

    while True:
        # Half before and half after, since a shared machine's speed drifts.
        times = {FRESH: fresh(scripts[: sample // 2])}
        times |= {way: seconds(folder, command) for way, command in ways.items()}
        times[FRESH] += fresh(scripts[sample // 2 : sample])
        rows = pq.read_table(folder / "adbench-results").to_pylist()
        swept = count * len(ways.keys() & {ONE, TWO})
        assert [(row["outcome"], row["start"]) for row in rows] == [("pass", "warm")] * swept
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
    parser.add_argument("--written-once", action="store_true", help="in place of scripts")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, on a busy machine")
    parser.add_argument("--quick", action="store_true", help="only -j 1 and a fresh process")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        endless = measure(Path(folder), options)
        rounds = list(islice(endless, options.rounds))
    for way in rounds[0]:
        each = median(times[way] for times in rounds) / options.count
        print(f"{way:16}{each:8.3f} s a case, {speed_up(rounds, way, FRESH)}")
    for way, against in (TWO, ONE), (ONE, FORKED):
        if way in rounds[0] and against in rounds[0]:
            print(f"{way} is {speed_up(rounds, way, against)}")


if __name__ == "__main__":
    main()
