"""Plant faults in a real JAX's derivative rules, and count how many a hunt finds.

python benchmarks/hunting.py
python benchmarks/hunting.py --only-planted
python benchmarks/hunting.py --timing
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pyarrow.parquet

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.planted import planted_jax

# For each operation: JAX's primitive, and where its rule is 1% off.
FAULTS = {
    "arctan": ("atan", "x > 3"),
    "arcsinh": ("asinh", "x < -2"),
    "arcsin": ("asin", "(x > 0.3) & (x < 0.6)"),
    "arccosh": ("acosh", "x < 2"),
    "cbrt": ("cbrt", "x < 0"),
    "erfinv": ("erf_inv", "x > 0.7"),
    "tan": ("tan", "x.dtype == 'float32'"),
    "arccos": ("acos", "x.dtype == 'float32'"),
    "arctanh": ("atanh", "x.dtype == 'float64'"),
    "arctan2": ("atan2", "x.dtype == 'float32'"),
    "cumsum": ("cumsum", "options['axis'] == 1"),
    "cumprod": ("cumprod", "options['axis'] == 0 and x.ndim == 2"),
    "min": ("reduce_min", "options['axes'] == (0,) and x.ndim == 2"),
    "prod": ("reduce_prod", "x.ndim == 3"),
    "cosh": ("cosh", "x.ndim == 2"),
    "exp2": ("exp2", "x.ndim == 1"),
    "sinh": ("sinh", "second order"),
    "erfc": ("erfc", "second order"),
    "i1e": ("bessel_i1e", "second order"),
    "cummin": ("cummin", "segfault"),
    # Many other functions apply these rules.
    "log": ("log", "x > 5"),
    "log1p": ("log1p", "x < 0"),
    "erf": ("erf", "x > 1"),
    "sqrt": ("sqrt", "x.dtype == 'float32'"),
}


ADBENCH = [sys.executable, "-m", "adbench"]


def first_pass_s(workers: int, shard: str, cores: int = 2) -> int:
    """On the installed JAX."""
    pinned = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
    with tempfile.TemporaryDirectory() as name:
        command = [*ADBENCH, "hunt", "--output", name, "--shard", shard, "-j", str(workers)]
        with subprocess.Popen(pinned + command, stdout=subprocess.PIPE, text=True) as hunt:
            line = next(line for line in hunt.stdout if line.startswith("The first pass"))
            hunt.terminate()
            hunt.communicate()
    return int(line.split()[-2])


def passing_without_faults(folder: Path) -> set[str]:
    """JAX has failures of its own, which must not count as planted ones."""
    rows = folder.parent / "rows"
    command = [*ADBENCH, "run", str(folder), "--variant", "default", "--results", str(rows)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    table = pyarrow.parquet.read_table(list(rows.glob("*.parquet"))).to_pylist()
    return {row["case_id"] for row in table if row["outcome"] == "pass"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", default="600")
    parser.add_argument("-j", default="2")
    parser.add_argument("--only-planted", action="store_true", help="leave out other operations")
    parser.add_argument("--timing", action="store_true", help="time the first pass instead")
    options = parser.parse_args()
    if options.timing:
        # In this quarter no operation hangs, which would take a minute on any number of cores.
        two = first_pass_s(2, "2/4")
        print(f"A quarter: {two} s at -j 2", flush=True)
        # XLA compiles on several threads, so -j 1 uses some of a second core if there is one.
        for cores in (1, 2):
            ratio = first_pass_s(1, "2/4", cores) / two
            print(f"{ratio:.2f} times as fast as -j 1 on {cores} of the cores", flush=True)
        print(f"Every operation: {first_pass_s(2, '1/1')} s at -j 2")
        return
    with tempfile.TemporaryDirectory() as name:
        environment, found = (
            planted_jax(Path(name, "env"), dict(FAULTS.values())),
            Path(name, "found"),
        )
        command = [*ADBENCH, "hunt", "--output", str(found)]
        command += ["--env", str(environment), "--budget", options.budget, "-j", options.j]
        command += [f"--only={operation}" for operation in FAULTS] * options.only_planted
        subprocess.run(command, check=True)
        record, planted = (
            json.loads((found / "hunt.json").read_text()),
            passing_without_faults(found),
        )
    counts = Counter(" ".join(f["operations"]) for f in record["findings"] if f["id"] in planted)
    print(f"Found {len(FAULTS.keys() & counts)} of {len(FAULTS)}")
    print("Not exactly one finding:", {name: counts[name] for name in FAULTS if counts[name] != 1})
    print("Findings under another name:", sorted(counts.keys() - FAULTS.keys()))
    print(
        f"{record['programs']} programs, {record['cpu_s']:.0f} CPU s, "
        f"{record['framework_cpu_s'] / record['cpu_s']:.0%} of them in the framework's processes"
    )


if __name__ == "__main__":
    main()
