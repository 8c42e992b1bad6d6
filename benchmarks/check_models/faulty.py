"""Models with one fault each. A comment `# fault` marks the line that the check should name.

For a custom rule, that is the line that calls it.
"""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from check_models import parts
from check_models.parts import Function, Model, forward, layers, normal


def _with_jvp(function: Function, slope: Function) -> Function:
    ruled = jax.custom_jvp(function)
    ruled.defjvps(lambda tangent, _, x: tangent * slope(x))
    return ruled


def _with_vjp(function: Function, pull: Function) -> Function:
    ruled = jax.custom_vjp(function)
    ruled.defvjp(lambda x: (function(x), x), lambda x, g: (pull(x, g),))
    return ruled


def _tanh_off_by(factor: float) -> Function:
    return _with_jvp(lambda x: jnp.tanh(x), lambda x: factor / jnp.cosh(x) ** 2)


def jvp_1_percent_off() -> Model:
    tanh = _tanh_off_by(1.01)
    return parts.mlp(lambda x: tanh(x), (8, 32, 4))  # fault


def vjp_1_percent_off() -> Model:
    sine = _with_vjp(lambda x: jnp.sin(x), lambda x, g: 0.99 * g * jnp.cos(x))
    return parts.mlp(lambda x: sine(x), (8, 32, 4))  # fault


def flipped_sign() -> Model:
    cosine = _with_jvp(lambda x: jnp.cos(x), jnp.sin)
    return parts.mlp(lambda x: cosine(x))  # fault


def forgotten_term() -> Model:
    swish = _with_jvp(lambda x: x * jax.nn.sigmoid(x), jax.nn.sigmoid)
    return parts.mlp(lambda x: swish(x))  # fault


def one_scalar_beside_90000_weights() -> Model:
    exponential = _with_jvp(lambda x: jnp.exp(x), lambda x: 1.01 * jnp.exp(x))

    def loss(params: Any, x: jax.Array) -> jax.Array:
        gain = exponential(params["gain"])  # fault
        return jnp.mean(jax.nn.relu(x @ params["w"]) ** 2) + 1e-3 * gain

    return loss, {"w": normal(1, 300, 300, scale=0.06), "gain": 0.2}, normal(2, 16, 300)


def one_element_of_a_large_leaf() -> Model:
    same = _with_vjp(lambda w: w * 1, lambda _, g: g.at[17, 3].multiply(1.05))

    def loss(w: jax.Array) -> jax.Array:
        return jnp.sum(jnp.exp(same(w)))  # fault

    return loss, normal(1, 100, 100, scale=0.1)


def hidden_by_a_large_constant() -> Model:
    tanh = _tanh_off_by(1.02)
    loss, *arguments = parts.mlp(lambda x: tanh(x))  # fault
    return lambda *given: 1e7 + loss(*given), *arguments


def beside_relu_kinks() -> Model:
    tanh = _tanh_off_by(1.02)
    return parts.convnet(lambda x: tanh(jax.nn.relu(x)), bias=0)  # fault


def beside_dropout() -> Model:
    tanh, key = _tanh_off_by(0.98), jax.random.PRNGKey(0)
    return parts.mlp(lambda x: tanh(x) * jax.random.bernoulli(key, 0.7, x.shape))  # fault


def beside_a_solve_and_a_stop() -> Model:
    tanh = _tanh_off_by(1.03)

    def loss(a: jax.Array, b: jax.Array) -> jax.Array:
        x = jnp.linalg.solve(a + 4 * jnp.eye(4), b)
        y = tanh(x)  # fault
        return jnp.sum(y * lax.stop_gradient(x))

    return loss, normal(1, 4, 4), normal(2, 4)


def softmax_without_its_sum() -> Model:
    softmax = _with_vjp(lambda x: jax.nn.softmax(x), lambda x, g: g * jax.nn.softmax(x))
    return parts.transformer(softmax=lambda x: softmax(x))  # fault


def layer_norm_with_constant_statistics() -> Model:
    norm = _with_vjp(lambda x: parts.layer_norm(x), lambda x, g: g / x.std(-1, keepdims=True))
    return parts.transformer(norm=lambda x: norm(x))  # fault


def pooling_that_spreads() -> Model:
    pool = _with_vjp(lambda x: parts.max_pool(x), lambda _, g: g.repeat(2, 2).repeat(2, 3) / 4)
    return parts.convnet(jnp.tanh, lambda x: pool(x))  # fault


def forgotten_transpose() -> Model:
    mix = normal(5, 8, 8, scale=0.4)
    mixed = _with_vjp(lambda x: x @ mix, lambda _, g: g @ mix)
    return parts.rnn(lambda z: jnp.tanh(mixed(z)))  # fault


def in_a_checkpointed_branch() -> Model:
    tanh = _tanh_off_by(1.02)

    def bent(z: jax.Array) -> jax.Array:
        return tanh(z)  # fault

    return parts.rnn(jax.checkpoint(lambda z: lax.cond(z[0, 0] > 0, bent, jnp.sin, z)))


def only_for_negative_inputs() -> Model:
    leaky = _with_jvp(lambda x: jnp.maximum(x, 0.2 * x), lambda x: jnp.where(x > 0, 1, 0.1))
    return parts.mlp(lambda x: leaky(x))  # fault


def clipped_cotangent() -> Model:
    clipped = _with_vjp(lambda x: x * 1, lambda _, g: jnp.clip(g, -0.01, 0.01))
    return parts.mlp(lambda x: jnp.tanh(clipped(x)))  # fault


def special_case_with_no_slope() -> Model:
    def loss(x: jax.Array) -> jax.Array:
        safe = jnp.where(x == 0, 1, x)
        ratio = jnp.where(x == 0, 1, jnp.expm1(safe) / safe)  # fault
        return jnp.sum(ratio**2)

    return loss, jnp.array([0.5, 0.0, -1.0])


def norm_of_padding() -> Model:
    def cell(z: jax.Array) -> jax.Array:
        size = jnp.linalg.norm(z, axis=-1, keepdims=True)  # fault
        return z / (1 + size)

    return parts.rnn(cell, padding=2)


def distances_to_itself() -> Model:
    def loss(params: Any, x: jax.Array) -> jax.Array:
        points = forward(params, x, jnp.tanh)
        squares = jnp.sum((points[:, None] - points) ** 2, -1)
        distances = jnp.sqrt(squares)  # fault
        return jnp.mean(distances)

    return loss, layers(4, 8, 3), normal(1, 6, 4)


def discarded_square_root() -> Model:
    return parts.mlp(lambda x: jnp.where(x > 0, jnp.sqrt(x), x))  # fault


def discarded_overflow() -> Model:
    loss, params, x, labels = parts.mlp(lambda x: jnp.where(x > 0, x, jnp.expm1(x)))  # fault
    return loss, params, 60 * x, labels


def angle_at_its_edge() -> Model:
    def loss(v: jax.Array) -> jax.Array:
        cosines = jnp.clip(v @ jnp.eye(3), -1, 1)
        angles = jnp.arccos(cosines)  # fault
        return jnp.sum(angles**2)

    return loss, jnp.array([1.0, 0.0, 0.0])


def entropy_of_masked_attention() -> Model:
    def softmax(scores: jax.Array) -> jax.Array:
        weights = jax.nn.softmax(scores)
        logs = jnp.log(weights)  # fault
        return weights - 0.01 * jnp.where(weights > 0, weights * logs, 0)

    return parts.transformer(softmax=softmax)


def repeated_eigenvalues() -> Model:
    def loss(a: jax.Array) -> jax.Array:
        values, vectors = jnp.linalg.eigh(a @ a.T)  # fault
        return jnp.sum(vectors * jnp.exp(values) @ vectors.T)

    return loss, jnp.eye(3)


def nan_in_the_value() -> Model:
    def cell(z: jax.Array) -> jax.Array:
        logs = jnp.log(z + 2)  # fault
        return jnp.tanh(logs)

    return parts.rnn(cell)


def in_a_diffrax_field() -> Model:
    tanh = _tanh_off_by(1.03)
    return parts.ode(lambda x: tanh(x), is_adaptive=False)  # fault


def in_an_optimistix_residual() -> Model:
    tanh = _tanh_off_by(1.03)
    return parts.root(lambda x: tanh(x))  # fault
