"""The reference's CPU time on a 100 by 100 RNN at two sizes, and on small programs.

python benchmarks/reference_cost.py
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.models import model, rnn
from support.programs import random_table

from adbench.language.plan import make_plan
from adbench.language.schema import Computation
from adbench.reference.answer import answer
from adbench.reference.tolerance import Tolerance


def seconds(*tables: dict[str, object]) -> float:
    plans = [make_plan(Computation.model_validate(table)) for table in tables]
    began = time.process_time()
    for plan in plans:
        answer(plan, Tolerance())
    return (time.process_time() - began) / len(plans)


def main() -> None:
    small = seconds(*(random_table(seed) for seed in range(100)))
    one_line = {"function": "expm1(x)", "transform": ["grad"], "inputs": {"x": -4.0}}
    tiny = seconds(*[one_line] * 200)
    print(f"a random program: {small * 1e3:.2f} ms; one line: {tiny * 1e3:.3f} ms")
    short, long = (seconds(model(0, rnn, steps=steps, width=100)) for steps in (3, 30))
    print(f"an RNN of 3 steps: {short:.2f} s; of 30: {long:.2f} s, {long / short:.1f} times that")


if __name__ == "__main__":
    main()
