"""Seeded random programs, and their plain value as NumPy itself computes it.

The benchmarks use these too.
"""

import random
import re

import numpy as np
import scipy.linalg
import scipy.special

from adbench.hunt.random_programs import DERIVATIVES, random_computation
from adbench.language.operations import OPERATIONS


class Updatable(np.ndarray):
    """Adds JAX's `.at[...]` to NumPy."""

    @property
    def at(self):
        array = self

        class Selection:
            def __getitem__(self, index):
                self.index = index
                return self

            def set(self, value):
                result = array.copy()
                result[self.index] = value
                return result

            def add(self, value):
                return self.set(array[self.index] + value)

        return Selection()


NUMPY = {
    **{name: getattr(scipy.special, name) for name in scipy.special.__all__},
    **{name: getattr(np, name) for name in dir(np) if not name.startswith("_")},
    **{name: getattr(np.linalg, name) for name in ("norm", "solve", "det", "inv", "cholesky")},
    **{name: getattr(np.linalg, name) for name in ("slogdet", "pinv", "matrix_power")},
    **{name: getattr(scipy.linalg, name) for name in ("expm", "solve_triangular")},
    "average": lambda a, b, **options: np.average(a, weights=b, **options),
    "eigvalsh": np.linalg.eigvalsh,
    "svdvals": scipy.linalg.svdvals,
    "sqrtm": scipy.linalg.sqrtm,
    "sigmoid": scipy.special.expit,
    "softplus": lambda x: np.logaddexp(x, 0),
    "relu": lambda x: np.maximum(x, 0),
    "stop_gradient": lambda x: x,
    "qr_r": lambda a: np.linalg.qr(a, mode="r"),
}


def numpy_value(text, inputs):
    scope = NUMPY | {name: np.array(x, float).view(Updatable) for name, x in inputs.items()}
    *lines, result = text.splitlines()
    for line in lines:
        exec(line, scope)
        if not line.startswith("for"):
            name = line.split()[0]
            scope[name] = np.asarray(scope[name], float).view(Updatable)
    return np.asarray(eval(result, scope), float)


_BY_INDEX = {"take", "take_along_axis", "argmax", "argmin"}
_NEWER_THAN_OUR_NUMPY = {"trapezoid"}
IN_NUMPY = sorted(OPERATIONS.keys() & NUMPY.keys() - _BY_INDEX - _NEWER_THAN_OUR_NUMPY)
OPERATORS = "Add Sub Mult Div Pow USub WholePow MatMult Index Set AddAt Lt GtE BitAnd BitOr".split()
# Those that every framework has, and Julia without a package.
EVERYDAY = """sin cos tanh arctan arcsinh abs exp expm1 sinh cosh square log log1p log2 sqrt arcsin
clip relu sign stop_gradient maximum minimum hypot arctan2 where sum mean var std max min prod norm
cumsum cumprod sort transpose reshape concatenate stack dot diag inv cholesky trace qr_r""".split()
# Julia's keywords and functions, and the names that generated programs use.
_AWKWARD = ["end", "T", "f", "run", "vec", "at", "result1", "value"]


def random_table(
    seed,
    transforms=DERIVATIVES,
    operations=(*EVERYDAY, *OPERATORS),
    dtypes=("float64", "float32"),
    steps=5,
):
    """The table of a `[computation]`, of up to this many steps."""
    rng = random.Random(seed)
    chosen = rng.choices(operations, k=rng.randint(2, steps))
    table = random_computation(rng, chosen, transforms, dtypes).model_dump(exclude_defaults=True)
    names = dict(zip(["x1", "x2", "v1", "v2"], rng.sample(_AWKWARD, 4), strict=True))
    return table | {
        "function": re.sub(r"\w+", lambda word: names.get(word[0], word[0]), table["function"]),
        "wrt": [names.get(name, name) for name in table["wrt"]],
        "inputs": {names.get(name, name): x for name, x in table["inputs"].items()},
    }
