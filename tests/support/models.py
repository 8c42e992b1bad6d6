"""Seeded computations of the size and depth of real models. The benchmark uses these too."""

import math
import random


def _weights(rng, *shape, gain=1.0):
    """With the variance gain² / (last length), as layers are usually initialised."""
    limit = gain * math.sqrt(3 / shape[-1])
    return {"shape": list(shape), "seed": rng.randrange(10**6), "low": -limit, "high": limit}


def _data(rng, *shape):
    return {"shape": list(shape), "seed": rng.randrange(10**6), "low": -1.0, "high": 1.0}


def mlp(rng):
    layers, width = rng.choice([2, 4, 8, 12]), rng.choice([8, 24])
    activation = rng.choice(["tanh", "relu", "sigmoid", "softplus"])
    loss = rng.choice(["mean((h - y) ** 2)", "-mean(log_softmax(h)[:, 0])"])
    function = f"for i in range({layers}):\n    h = {activation}(h @ W[i] + b[i])\n{loss}"
    inputs = {"W": _weights(rng, layers, width, width, gain=1.4 if activation == "relu" else 1.0)}
    inputs |= {"b": _weights(rng, layers, width), "h": _data(rng, 4, width)}
    return function, inputs | {"y": _data(rng, 4, width)}, ["W", "b"]


def rnn(rng, steps=None, width=None):
    steps, width = steps or rng.choice([10, 20, 50, 100]), width or rng.choice([8, 16, 32])
    function = f"h = zeros({width})\nfor t in range({steps}):\n    h = tanh(W @ h + U @ xs[t])\n"
    inputs = {"W": _weights(rng, width, width), "U": _weights(rng, width, 3)}
    return function + "sum(h)", inputs | {"xs": _data(rng, steps, 3)}, ["W", "U"]


def attention(rng):
    length, width = rng.choice([4, 8, 16]), rng.choice([8, 16])
    mask = [[float(j <= i) for j in range(length)] for i in range(length)]
    scores = f"(x @ Q) @ (x @ K).T / sqrt({width})"
    masked = rng.choice([f"where(mask > 0, {scores}, -1e9)", f"{scores} - 1e9 * (1 - mask)"])
    function = f"for i in range({rng.randint(1, 3)}):\n    x = x + softmax({masked}) @ (x @ V)\n"
    inputs = {name: _weights(rng, width, width) for name in "QKV"}
    inputs |= {"x": _data(rng, length, width), "mask": mask}
    return function + "mean(x ** 2)", inputs, ["Q", "K", "V"]


def solve(rng):
    size = rng.choice([3, 5, 10, 20])
    matrix = rng.choice(["A", "A", f"A @ A.T + eye({size})"])
    function = rng.choice(["sum({})", "sum({} ** 2)"]).format(f"solve({matrix}, b)")
    return function, {"A": _data(rng, size, size), "b": _data(rng, size)}, ["A", "b"]


def ode(rng):
    field = rng.choice(
        [
            "tanh(W @ x) - 0.1 * x",
            "concatenate([x[2:], -sin(x[:2]) + 0.1 * (W @ x)[:2]])",
            "x * (1 - x * x) + 0.3 * W @ x",
        ]
    )
    euler = "x + 0.05 * slope(x)", rng.choice([20, 100])
    midpoint = "x + 0.05 * slope(x + 0.025 * slope(x))", rng.choice([10, 50])
    step, steps = rng.choice([euler, midpoint])
    function = f"def slope(x):\n    return {field}\nfor t in range({steps}):\n    x = {step}\n"
    return function + "sum(x ** 2)", {"x": _data(rng, 4), "W": _weights(rng, 4, 4)}, ["x", "W"]


FAMILIES = [mlp, rnn, attention, solve, ode]


def model(seed, family=None, **sizes):
    """The table of a `[computation]`. Families and then dtypes take turns."""
    rng = random.Random(seed)
    function, inputs, wrt = (family or FAMILIES[seed % len(FAMILIES)])(rng, **sizes)
    return {
        "function": function,
        "transform": ["grad"] if sizes else rng.choice([["grad"], ["grad"], ["jvp"]]),
        "wrt": wrt,
        "dtype": ["float32", "float64"][seed // len(FAMILIES) % 2],
        "inputs": inputs,
    }
