"""How often the reference blames a right derivative, fails to decide, or misses a planted error.

python benchmarks/reference.py --count 2000
python benchmarks/reference.py --count 100 --env PATH/TO/JULIA/PROJECT
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.batch import explain, make_job, run_batch
from support.programs import random_table

from adbench.engine.job import Job
from adbench.frameworks.interface import Preparation
from adbench.frameworks.lowering import Unsupported
from adbench.frameworks.targets import parse_targets
from adbench.hunt.random_programs import DERIVATIVES

PLANTED_ERROR = 1e-3


def program(seed: int, framework: str) -> dict[str, object]:
    """Compiling is nearly all the cost, so JAX's are one jit, and Enzyme's are short."""
    transforms = [["jit"] * (framework == "jax") + transform for transform in DERIVATIVES]
    return random_table(seed, transforms, steps=2 if framework == "enzyme" else 5)


def is_supported(job: Job) -> bool:
    try:
        return bool(job.source)
    except Unsupported:
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=1000, help="the tests use those below")
    parser.add_argument("--batch", type=int, default=500, help="programs in one process")
    parser.add_argument("--env", default=sys.executable, help="a SPEC, as for adbench run")
    options = parser.parse_args()
    (target,) = parse_targets([options.env])
    framework = target.framework.name
    environment = target.framework.prepare(target.spec, Preparation(print, "process"))

    outcomes, planted = Counter[str](), Counter[bool]()
    end = options.first_seed + options.count
    for start in range(options.first_seed, end, options.batch):
        seeds = range(start, min(start + options.batch, end))
        made = {seed: make_job(program(seed, framework), environment) for seed in seeds}
        jobs = {seed: job for seed, job in made.items() if is_supported(job)}
        outcomes += Counter(skipped=len(made) - len(jobs))
        # JAX takes the plain value operation by operation, which would cost ten times the rest.
        results = run_batch(list(jobs.values()), plain=framework != "jax")
        for (seed, job), (seen, finding) in zip(jobs.items(), results, strict=True):
            outcomes[finding.outcome] += 1
            once = job.variant.once
            if finding.outcome != "pass":
                print(f"seed {seed}: {explain(job, finding)}", flush=True)
            elif once.plan.dtype == "float64":
                # An element that is exactly zero has no 0.1% to be wrong by.
                places = [n for n, right in enumerate(once.right.values) if right]
                if places:
                    value = seen.values[-1]
                    value["data"][random.Random(seed).choice(places)] *= 1 + PLANTED_ERROR
                    planted[once.judge(value)[0].outcome == "wrong"] += 1
        print(
            f"{environment.name}, {outcomes.total()} programs: "
            + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
            + f"; caught {planted[True]} of {planted.total()} planted errors",
            flush=True,
        )


if __name__ == "__main__":
    main()
