"""Plant faults in a real JAX's derivative rules, and count how many a hunt finds.

python benchmarks/hunting.py
python benchmarks/hunting.py --only-planted
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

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
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", default="600")
    parser.add_argument("-j", default="2")
    parser.add_argument("--only-planted", action="store_true", help="leave out other operations")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        environment = planted_jax(Path(name, "env"), dict(FAULTS.values()))
        command = [sys.executable, "-m", "adbench", "hunt", "--output", f"{name}/found"]
        command += ["--env", str(environment), "--budget", options.budget, "-j", options.j]
        command += [f"--only={operation}" for operation in FAULTS] * options.only_planted
        began = time.monotonic()
        subprocess.run(command, check=True)
        record = json.loads(Path(name, "found", "hunt.json").read_text())
    counts = dict.fromkeys(FAULTS, 0)
    for finding in record["findings"]:
        is_like_a_planted_one = finding["outcome"] in ("wrong", "crash") and finding["order"]
        if is_like_a_planted_one and not finding["slight"] and finding["operations"][0] in counts:
            counts[finding["operations"][0]] += 1
    print(f"Found {sum(map(bool, counts.values()))} of {len(counts)}")
    print("Not exactly one finding:", {name: n for name, n in counts.items() if n != 1})
    print(
        f"{time.monotonic() - began:.0f} s, {record['cpu_s']:.0f} CPU s, "
        f"{record['framework_cpu_s'] / record['cpu_s']:.0%} of them in the framework's processes"
    )


if __name__ == "__main__":
    main()
