"""Random well-behaved programs, and their plain value as NumPy itself computes it.

The benchmark uses these too.
"""

import random

import numpy as np
import scipy.linalg
import scipy.special

# Each keeps its argument inside the function's domain, and its result of order one.
UNARY = [
    *[f"{name}({{}})" for name in ["sin", "cos", "tanh", "arctan", "arcsinh", "abs", "sinc"]],
    *[f"{name}(sin({{}}))" for name in ["exp", "expm1", "sinh", "cosh", "tan", "square"]],
    *[f"{name}(2 + cos({{}}))" for name in ["log", "log1p", "log2", "log10", "sqrt"]],
    *[f"{name}(0.8 * sin({{}}))" for name in ["arcsin", "arccos", "arctanh"]],
    *["arccosh(3 + sin({}))", "-{}", "-sin({}) ** 2", "(2 + sin({})) ** -2", "1.5 ** cos({})"],
    *["(2 + cos({})) ** 0.7", "clip({}, -0.41, 0.63)", "relu({})", "ldexp({}, -1)"],
    *["sign({0}) * {0}", "{0} - 0.5 * stop_gradient({0})"],
]
BINARY = [
    *[
        "{0} + {1}",
        "{0} - 0.7 * {1}",
        "{0} * sin({1})",
        "{0} / (2 + cos({1}))",
        "0.3 - ({0} - 0.4 * {1})",
    ],
    *[
        "maximum({0}, 0.9 * {1} + 0.01)",
        "minimum({0}, 0.9 * {1} + 0.01)",
        "hypot({0}, 2 + sin({1}))",
    ],
    *["arctan2(2 + sin({0}), {1})", "arctan2({0}, 2 + sin({1}))", "(2 + sin({0})) ** cos({1})"],
    *["where({0} > 0.13, {0}, {1})", "({0} <= 0.37) * {1}"],
    "where(({0} < 0.21) & ~({1} >= 0.47) | ({0} > 1.3), {0}, 0.5 * {1})",
]
# Julia has these only in packages, or not at all.
BEYOND_JULIA = [
    "sigmoid({})",
    "softplus({})",
    "i0(sin({}))",
    "digamma(2 + sin({}))",
    "logaddexp({}, 0.3)",
]
SHAPES = [(), (3,), (3,), (2, 3), (2, 3), (3, 3), (3, 1), (2, 2, 3)]
DERIVATIVES = [
    *[["grad"], ["jit", "grad"], ["jvp"], ["vjp"], ["jacfwd"], ["jacrev"], ["vmap", "grad"]],
    *[["hessian"], ["jvp", "jvp"], ["jvp", "grad"], ["vjp", "jvp"], ["jit", "jvp", "vmap"]],
]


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


def _on_arrays(rng, x, shape, portable):
    rank, size = len(shape), int(np.prod(shape))
    axis = rng.randrange(-rank, rank)
    over = rng.choice([None, axis, tuple(rng.sample(range(rank), rng.randint(1, rank)))])
    picks = ["0", "-1", ":", "::-1", "::2", "-2:", "None, :"]
    index = ", ".join(rng.choice(picks) for _ in range(rng.randint(1, rank)))
    forms = [
        *[
            f"{f}({x}, axis={over}, keepdims={rng.random() < 0.5})"
            for f in ("sum", "mean", "var", "max", "min")
        ],
        *[f"prod(cos({x}), axis={over})", f"norm(2 + sin({x}), axis={rng.choice([None, axis])})"],
        *[f"cumsum({x}, axis={rng.choice([None, axis])})", f"cumprod(cos({x}), axis={axis})"],
        *[f"sort({x}, axis={axis})", f"{x}.T", f"transpose({x}, {rng.sample(range(rank), rank)})"],
        *[
            f"reshape({x}, ({rng.choice([n for n in (1, 2, 3) if size % n == 0])}, -1))",
            f"{x}.reshape(-1)",
        ],
        *[f"concatenate([{x}, sin({x})], axis={axis})", f"stack([{x}, cos({x})], axis={axis})"],
        *[
            f"{x}[{index}]",
            f"{x}[..., -1]",
            f"{x}.at[0].set(sin({x}[-1]))",
            f"{x}.at[..., ::-2].add(0.5)",
        ],
        f"std(concatenate([{x}, 3 + sin({x})], axis={axis}), axis={axis}, ddof=1)",
    ]
    if rank == 1:
        forms += [f"dot({x}, cos({x}))", f"diag({x})", f"array([[{x}[0], 1.5], [2, {x}[-1]]])"]
    if rank == 2:
        square = f"sin({x}) @ cos({x}).T + {2 * size} * eye({shape[0]})"
        forms += [f"{x} @ cos({x}).T", f"{x}[:, 0] @ {x}", f"{x} @ ones({shape[1]})", f"diag({x})"]
        forms += [f"{f}({square}) / {size}" for f in ("inv", "cholesky", "trace")]
        forms += [
            f"solve({square}, {x})",
            f"solve({square}, {x}[:, 0])",
            f"det(({square}) / {2 * size})",
        ]
        forms += [f"qr_r(2 + sin({x}) + 3 * eye({max(shape)})[:{shape[0]}, :{shape[1]}])"]
    if not portable:
        forms += [f"{f}({x}, axis={axis})" for f in ("logsumexp", "softmax", "log_softmax")]
    return rng.choice(forms)


def random_computation(
    seed, transforms=DERIVATIVES, portable=True, dtypes=("float64", "float32"), short=False
):
    """The table of a `[computation]`. Its names include Julia's keywords and functions."""
    rng = random.Random(seed)
    transform = rng.choice(transforms)
    names = rng.sample(["x", "y", "end", "T", "f", "run", "vec", "at", "result1", "value"], 7)
    inputs = {
        n: np.array([rng.uniform(-1.5, 1.5) for _ in np.ndindex(s)]).reshape(s)
        for n in names[:2]
        for s in [rng.choice(SHAPES)]
    }
    shapes, lines = {name: x.shape for name, x in inputs.items()}, []
    last = names[0]
    for name in names[2 : rng.randint(3, 4) if short else rng.randint(4, 7)]:
        while True:
            other, kind = rng.choice(list(shapes)), rng.random()
            if kind < 0.45 and shapes[last]:
                text = _on_arrays(rng, last, shapes[last], portable)
            elif kind < 0.75:
                text = rng.choice(BINARY).format(*rng.sample([last, other], 2))
            else:
                text = rng.choice(UNARY + BEYOND_JULIA * (not portable)).format(last)
            try:
                shape = numpy_value("\n".join([*lines, text]), inputs).shape
            except ValueError:
                continue
            if np.prod(shape) <= 24:
                break
        lines.append(f"{name} = {text}")
        if rng.random() < 0.1 and not short:
            lines.append(f"for i in range(1, 3): {name} = {name} + sin({name}) / (i + 1)")
            lines.append(f"{name} = {name}")
        shapes[name], last = shape, name
    scalar = shapes[last] and {"grad", "hessian"} & set(transform)
    lines.append(f"sum(sin({last}))" if scalar else last)
    wrt = names[: rng.randint(1, 2)]
    if "vmap" in transform:
        inputs |= {n: np.stack([inputs[n], 0.9 * inputs[n] + 0.05]) for n in wrt}
    return {
        "function": "\n".join(lines),
        "transform": transform,
        "wrt": wrt,
        "dtype": rng.choice(dtypes),
        "inputs": {name: x.tolist() for name, x in inputs.items()},
    }
