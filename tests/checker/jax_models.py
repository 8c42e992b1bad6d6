"""JAX's side of the suite: what the shared models are written with, and models of its own."""

import functools

import equinox as eqx
import equinox.internal
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

xp, stop, relu = jnp, lax.stop_gradient, jax.nn.relu


def array(values):
    return jnp.asarray(np.asarray(values))


def scaling(factor):
    """The identity, with a rule that multiplies the gradient."""
    same = jax.custom_vjp(lambda x: x * 1)
    same.defvjp(lambda x: (x * 1, None), lambda _, g: (g * jnp.asarray(factor, g.dtype),))
    return same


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


def with_a_librarys_steps(y):
    code = "lambda state: (state[0] + 1, state[1] * (1 - lax.stop_gradient(0.2 * state[1])))"
    step = eval(compile(code, "site-packages/solver/steps.py", "eval"))
    loop = {"max_steps": 4, "kind": "checkpointed"}
    return equinox.internal.while_loop(lambda state: state[0] < 3, step, (0, y), **loop)[1]


def wrong_at_one_point(t):
    return sine_with(lambda x: jnp.cos(x) + (x == 0))(2 * t - 1)  # fault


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


def beside_a_kink(w):
    return sine_with(lambda x: 1.02 * jnp.cos(x))(X @ jax.nn.relu(w)).sum()  # fault


def no_curvature(w):
    return sine_with(lambda x: lax.stop_gradient(jnp.cos(x)))(w).sum()  # fault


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
    return sine_with(lambda x: (1 + is_compiled) * jnp.cos(x))(w).sum()  # fault


def float8_data(w, x):
    bent = scaling(1.4)(w)  # fault
    return (jnp.sin(bent) * x.astype(jnp.float8_e4m3fn).astype(jnp.float32)).sum()


def narrow_aux(w):
    return scaling(1.02)(w).sum(), w.astype(jnp.bfloat16)  # fault


def through_a_reference(w, factor):
    reference = jax.new_ref(jnp.zeros(4))
    reference[...] = jnp.sin(scaling(factor)(w))
    return reference[...].sum()


def integer_image(shift, image):
    warped = (image * shift).astype(jnp.uint8)  # fault
    return jnp.mean(warped * 1.0)


def on_the_grid(at):
    low, high = jnp.floor(at).astype(int), jnp.ceil(at).astype(int)  # fault
    return (1 - (at - low)) * low + (at - low) * high


def all_masked(w):
    return jax.nn.softmax(jnp.where(X > 1.4, X * w, -jnp.inf))[:, 0]  # fault


def eigenvectors(w):
    return jnp.sin(jnp.linalg.eigh(w @ w.T)[1]).sum()  # fault


def masked_late(w, x):
    products = x * w  # fault
    return jnp.where(jnp.isnan(x), 0, products).sum()


def zero_rule(w):
    return xp.sin(scaling(0.0)(w)).sum()  # fault


def from_parts(w):
    size = xp.where(w == 0, 0.0, xp.sqrt(xp.where(w == 0, 1.0, w * w)))
    return (xp.sin(size) * (w / xp.where(w == 0, 1.0, size))).sum()  # fault


def direction(w):
    return w / (jnp.sqrt(w @ w) + 1e-8)  # fault


@functools.cache
def table(size):
    return jnp.arange(float(size))


MODELS = {
    "dropout": ("pass", "taken for `aux`", with_dropout, (eqx.nn.Dropout(), W), KEY),
    "stops": ("pass", "forward mode", with_stops, W),
    "solver's steps": ("inconclusive", "its choice of steps", with_a_librarys_steps, 1.0),
    "wrong at one point": ("wrong", "it gives 4,", wrong_at_one_point, 0.5),
    "ties": ("pass", "kink", jnp.median, jnp.ones(3)),
    "many ties": ("pass", "kink", jnp.median, jnp.ones(41)),
    "convolution": ("pass", "", convolved, X.reshape(2, 3, 1, 4)),
    "staircase": ("pass", "", bisected, 3.0),
    "branch": ("pass", "and forward", lambda w: w.sum() if w[0] > 0 else w @ w, W),
    "overflow": ("inconclusive", "in float64", lambda w: 1e20 / jnp.sqrt(w @ w), 1e20 * W),
    "chaos": ("inconclusive", "", chaotic, 3.9),
    "confident": ("pass", "", lambda w: jax.nn.log_softmax(40 * jnp.eye(4) + w).trace(), W),
    "masked data": ("pass", "", lambda w, x: jnp.sin(np.asarray(x) @ w)[x[:, 0] > 0], W, X),
    "bfloat16": ("pass", "to 3.1%", lambda w: jnp.tanh(X @ w).astype(jnp.bfloat16) ** 2, W),
    "cached table": ("pass", "", lambda w: w @ table(len(w)), W),
    "beside a kink": ("wrong", "sine disagrees", beside_a_kink, 0 * W),
    "cancelling curvature": (
        "inconclusive",
        "",
        jax.nn.log_softmax,
        jnp.array([100, -4.2, 0.9]),
        {"order": 2},
    ),
    "no curvature": ("wrong", "Hessian", no_curvature, W, {"order": 2}),
    "compiled": ("wrong", "in the compiled form", only_compiled, W),
    "float8 data": ("wrong", "", float8_data, X, X[::-1]),
    "narrow aux": ("wrong", "", narrow_aux, W),
    "on the grid": ("wrong", "no rule is wrong", on_the_grid, 2.0),
    "all masked": ("nonfinite", "whole row is masked", all_masked, W),
    "masked late": ("nonfinite", "already in the inputs", masked_late, W, W.at[1].set(np.nan)),
    "zero rule": ("wrong", "by a factor of 0", zero_rule, W),
    "from parts": ("wrong", "no rule is wrong", from_parts, 0 * W),
    "eigenvalues": ("nonfinite", "repeated eigenvalues", eigenvectors, jnp.eye(3)),
    "epsilon": ("nonfinite", "is 0 in float16", direction, jnp.zeros(3, jnp.float16)),
    "nan given": (
        "nonfinite",
        "weights: x[1, 2] is nan",
        lambda w, x: x @ w,
        W,
        X.at[1, 2].set(np.nan),
    ),
    "integer image": ("wrong", "a cast to integers", integer_image, 0.4, 50 * abs(X)),
    "loop": ("nonfinite", "in step 4", late_in_a_loop, W),
    "value": ("nonfinite", "the value itself", nan_value, W),
    "forward": ("nonfinite", "in forward mode", only_forward, W),
}
if hasattr(jax, "new_ref"):
    MODELS["reference"] = "pass", "in its own type", lambda w: through_a_reference(w, 1), W
    MODELS["wrong by reference"] = "wrong", "", lambda w: through_a_reference(w, 2), W


def check_nothing_changed():
    assert not isinstance(table(4), jax.core.Tracer)
