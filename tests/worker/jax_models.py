"""Prints what the check finds in each model, beside what it should, as JSON."""

import json

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from adbench.worker.check.examination import examine
from adbench.worker.hooks import hooks_for

X = jnp.asarray(np.random.default_rng(0).standard_normal((6, 4)), jnp.float32)
W, KEY = X[0], jax.random.PRNGKey(0)


def sine_with(slope):
    @jax.custom_jvp
    def sine(x):
        return jnp.sin(x)

    sine.defjvps(lambda tangent, _, x: tangent * slope(x))
    return sine


def with_dropout(model, key):
    hidden = model[0](jax.nn.relu(X @ model[1]).astype(jnp.float32), key=key)
    return 1e8 + hidden.sum(), {"hidden": hidden}


def with_stops(w):
    def step(h, x):
        return jnp.sin(h + x @ w + lax.stop_gradient(jnp.round(h) - h)), None

    solution = jnp.linalg.solve(X[:4] * w + 9 * jnp.eye(4), w)
    return lax.scan(step, 0.3, X)[0] + solution @ lax.stop_gradient(w)


def convolved(kernel):
    layout, padding = ("NHWC", "HWIO", "NHWC"), ((1, 2), (0, -1))
    image = X.reshape(1, 4, 3, 2)
    return lax.conv_general_dilated(image, kernel, (2, 1), padding, (1, 2), (2, 1), layout, 2)


def bisected(a):
    def halve(_, ends):
        middle = ends.mean()
        return ends.at[(middle**3 > a).astype(int)].set(middle)

    def solve(*_):
        return lax.fori_loop(0, 22, halve, jnp.array([0.0, 4.0]))[0]

    return lax.custom_root(lambda x: x**3 - a, 1.0, solve, lambda line, y: y / line(1.0))


def chaotic(rate):
    return lax.fori_loop(0, 100, lambda _, x: rate * x * (1 - x), 0.3)


def one_scalar(params):
    gain = sine_with(lambda x: 1.01 * jnp.cos(x))(params["gain"])  # fault
    return jnp.sum(params["w"] ** 2) + 1e-3 * gain


def one_element(w):
    return sine_with(lambda x: jnp.cos(x).at[17, 3].multiply(1.05))(w).sum()  # fault


def beside_a_kink(w):
    return sine_with(lambda x: 1.02 * jnp.cos(x))(X @ jax.nn.relu(w)).sum()  # fault


def no_curvature(w):
    return sine_with(lambda x: lax.stop_gradient(jnp.cos(x)))(w).sum()  # fault


def special_case(w):
    return jnp.where(w == 0, 0, jnp.sin(w)).sum()  # fault


def late_in_a_loop(w):
    def step(total, x):
        harmless = jnp.where(x > 9, jnp.log(x), 0).sum()
        return total + harmless + jnp.std(w * x), None  # fault

    return lax.scan(step, 0.0, X.at[4].set(0))[0]


def nan_value(w):
    weights = jax.nn.softmax(jnp.where(w > 0, w, -jnp.inf))
    logs = jnp.log(w)  # fault
    return weights @ logs


def only_forward(w):
    return jnp.sqrt(jax.nn.relu(w)).sum()  # fault


def only_compiled(w):
    """It stands in for a compiler's bug, with a rule that differs under `jit`."""
    is_compiled = isinstance(jnp.ones(()) + 1, jax.core.Tracer)
    return sine_with(lambda x: (1 + is_compiled) * jnp.cos(x))(w).sum()


MODELS = {
    "dropout": ("pass", "1 leaf", 1, with_dropout, (eqx.nn.Dropout(), W), KEY),
    "stops": ("pass", "forward mode", 1, with_stops, W),
    "kink": ("pass", "kink", 1, lambda w: jax.nn.relu(X @ w).sum(), 0 * W),
    "ties": ("pass", "kink", 1, jnp.median, jnp.ones(3)),
    "saturated": ("pass", "", 1, lambda w: jnp.tanh(w).sum(), jnp.array([7.0, 9, 15, 40])),
    "convolution": ("pass", "", 1, convolved, X.reshape(2, 3, 1, 4)),
    "staircase": ("pass", "", 1, bisected, 3.0),
    "branch": ("pass", "and forward", 1, lambda w: w.sum() if w[0] > 0 else w @ w, W),
    "curved": ("pass", "Hessian", 2, lambda w: jnp.tanh(X @ w).sum(), W),
    "overflow": ("inconclusive", "rounding", 1, lambda w: 1e20 / jnp.sqrt(w @ w), 1e20 * W),
    "chaos": ("inconclusive", "", 1, chaotic, 3.9),
    "confident": ("pass", "", 1, lambda w: jax.nn.log_softmax(40 * jnp.eye(4) + w).trace(), W),
    "masked data": ("pass", "", 1, lambda w, x: jnp.sin(np.asarray(x) @ w)[x[:, 0] > 0], W, X),
    "scalar": ("wrong", "params['gain']\n", 1, one_scalar, {"w": np.ones(90_000), "gain": 0.2}),
    "element": ("wrong", "w[17, 3]", 1, one_element, jnp.ones((100, 100))),
    "beside a kink": ("wrong", "sine disagrees", 1, beside_a_kink, 0 * W),
    "no curvature": ("wrong", "Hessian", 2, no_curvature, W),
    "special case": ("wrong", "w[1] it gives 0,", 1, special_case, W.at[1].set(0)),
    "compiled": ("wrong", "in the compiled form", 1, only_compiled, W),
    "loop": ("nonfinite", "in step 4", 1, late_in_a_loop, W),
    "value": ("nonfinite", "the value itself", 1, nan_value, W),
    "forward": ("nonfinite", "in forward mode", 1, only_forward, W),
}
report = {
    name: (outcome, words, examine(hooks_for("jax").subject(loss, arguments), order))
    for name, (outcome, words, order, loss, *arguments) in MODELS.items()
}
print(json.dumps(report))
