"""How sharp the reference is on models of real size and depth, against real JAX.

python benchmarks/sharpness.py --count 500
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.batch import explain, make_job, run_batch
from support.models import FAMILIES, model

from adbench.frameworks.interface import Preparation
from adbench.frameworks.targets import parse_targets
from adbench.reference.answer import excesses

PLANTED_ERRORS = {"float32": [1e-2], "float64": [1e-2, 1e-6]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=1000, help="the tests use those below")
    parser.add_argument("--batch", type=int, default=100, help="programs in one process")
    parser.add_argument("--env", default=sys.executable, help="a SPEC, as for adbench run")
    options = parser.parse_args()
    (target,) = parse_targets([options.env])
    environment = target.framework.prepare(target.spec, Preparation(print, "process"))

    outcomes, planted, caught = Counter[str](), Counter[str](), Counter[str]()
    figures = defaultdict[tuple[str, str], list[tuple[float, float]]](list)
    end = options.first_seed + options.count
    for start in range(options.first_seed, end, options.batch):
        seeds = range(start, min(start + options.batch, end))
        jobs = [make_job(model(seed), environment) for seed in seeds]
        results = run_batch(jobs, plain=False)
        for seed, job, (seen, finding) in zip(seeds, jobs, results, strict=True):
            outcomes[finding.outcome] += 1
            if finding.outcome != "pass":
                print(f"seed {seed}: {explain(job, finding)[:600]}", flush=True)
            if not seen.values:
                continue
            once, value = job.variant.once, seen.values[-1]
            # An inconclusive program counts too, as a miss unless the error is caught.
            for error in PLANTED_ERRORS[once.plan.dtype]:
                spoiled = {**value, "data": [x * (1 + error) for x in value["data"]]}
                planted[key := f"{error:g} in {once.plan.dtype}"] += 1
                caught[key] += once.judge(spoiled)[0].outcome == "wrong"
            used = max(excesses(value["data"], once.right))
            family = FAMILIES[seed % len(FAMILIES)].__name__
            figures[family, once.plan.dtype].append((once.right.sharpness, used))
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        catches = ", ".join(f"{caught[key]} of {planted[key]} at {key}" for key in planted)
        print(
            f"{environment.name}, {outcomes.total()} models: {counts}; caught {catches}", flush=True
        )
    for (family, dtype), rows in sorted(figures.items()):
        tolerances, used = zip(*rows, strict=True)
        print(
            f"{family:10}{dtype}: the median tolerance is {median(tolerances):.1e} of the result, "
            f"and the worst error is {max(used):.2f} of its tolerance"
        )


if __name__ == "__main__":
    main()
