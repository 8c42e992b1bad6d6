"""Models whose gradients are right. Most have something that misleads a finite difference."""

from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import lax

from check_models import parts
from check_models.parts import Model, forward, layers, normal


def tanh_mlp() -> Model:
    return parts.mlp(jnp.tanh)


def wide_relu_mlp() -> Model:
    return parts.mlp(jax.nn.relu, (32, 256, 256, 10), batch=128)


def saturated_mlp() -> Model:
    loss, params, x, labels = parts.mlp(jnp.tanh)
    return loss, params, 100 * x, labels


def wholly_saturated() -> Model:
    return lambda w: jnp.sum(jax.nn.sigmoid(w) + jnp.tanh(w)), jnp.array([9.0, 15.0, 40.0, 200.0])


def large_constant() -> Model:
    loss, *arguments = parts.mlp(jax.nn.relu)
    return lambda *given: 1e8 + loss(*given), *arguments


def vanishing_gradient() -> Model:
    return parts.mlp(jax.nn.sigmoid, (8, *[8] * 12, 4))


def relu_on_its_kink() -> Model:
    loss, params, x, labels = parts.mlp(jax.nn.relu)
    params = [{**layer, "b": 0 * layer["b"]} for layer in params]
    return loss, params, x.at[:5].set(0), labels


def attention() -> Model:
    return parts.transformer()


def pooled_convolutions() -> Model:
    return parts.convnet(jax.nn.relu)


def pooled_convolutions_with_zero_bias() -> Model:
    return parts.convnet(jax.nn.relu, bias=0)


def long_rnn() -> Model:
    return parts.rnn(jnp.tanh, steps=200)


def checkpointed_rnn_with_cond() -> Model:
    return parts.rnn(jax.checkpoint(lambda z: lax.cond(z[0, 0] > 0, jnp.tanh, jnp.sin, z)))


def equinox_gru_with_dropout() -> Model:
    def loss(model: Any, xs: jax.Array, key: jax.Array) -> jax.Array:
        cell, dropout, head = model
        h, _ = lax.scan(lambda h, x: (cell(x, h), None), jnp.zeros(8), dropout(xs, key=key))
        return jnp.sum(head(h) ** 2)

    key = jax.random.PRNGKey(0)
    model = eqx.nn.GRUCell(4, 8, key=key), eqx.nn.Dropout(0.3), eqx.nn.MLP(8, 2, 8, 1, key=key)
    return loss, model, normal(1, 10, 4), jax.random.key(1)


def casts_back_to_float32() -> Model:
    return parts.mlp(lambda x: jax.nn.gelu(x.astype(jnp.float32)).astype(jnp.float32))


def bfloat16_layers() -> Model:
    return parts.mlp(lambda x: jnp.tanh(x.astype(jnp.bfloat16)).astype(jnp.float32))


def target_network() -> Model:
    def loss(params: Any, x: jax.Array) -> jax.Array:
        target = 1 + 0.9 * lax.stop_gradient(forward(params, x[1:], jax.nn.relu).max(-1))
        return jnp.mean((forward(params, x[:-1], jax.nn.relu)[:, 0] - target) ** 2)

    return loss, layers(4, 16, 3), normal(1, 9, 4)


def straight_through_in_a_scan() -> Model:
    return parts.rnn(lambda z: jnp.tanh(z + lax.stop_gradient(jnp.round(4 * z) / 4 - z)))


def gaussian_process_with_a_stop() -> Model:
    def loss(params: Any, x: jax.Array, y: jax.Array) -> jax.Array:
        kernel = params["scale"] * jnp.exp(-((x[:, None] - x) ** 2) / params["length"])
        kernel += (0.1 + lax.stop_gradient(params["scale"]) / 10) * jnp.eye(len(x))
        return y @ jnp.linalg.solve(kernel, y) + jnp.linalg.slogdet(kernel)[1]

    return loss, {"scale": 1.3, "length": 0.7}, normal(1, 12), normal(2, 12)


def right_custom_rules() -> Model:
    @jax.custom_vjp
    def swish(x: jax.Array) -> jax.Array:
        return x * jax.nn.sigmoid(x)

    swish.defvjp(
        lambda x: (swish(x), (x, jax.nn.sigmoid(x))),
        lambda saved, g: (g * saved[1] * (1 + saved[0] * (1 - saved[1])),),
    )
    return parts.mlp(swish)


def at_its_minimum() -> Model:
    x, w = normal(1, 20, 5), normal(2, 5)
    return lambda w, x, y: jnp.mean((x @ w - y) ** 2), w, x, x @ w


def badly_scaled() -> Model:
    def loss(p: Any) -> jax.Array:
        return jnp.sum(jnp.log(p["rates"])) + jnp.sin(1e-6 * p["mass"]) + jnp.cos(3e3 * p["phase"])

    return loss, {"rates": jnp.array([1e-9, 1e-3, 5.0]), "mass": 2e6, "phase": 0.4}


def sorting_with_ties() -> Model:
    return lambda x: jnp.median(x) + jnp.abs(x).sum() + x.max(), jnp.array([0.0, 1, 1, 1, 2, 2, -1])


def guarded_norm() -> Model:
    def clip(z: jax.Array) -> jax.Array:
        return z / jnp.sqrt(jnp.maximum(jnp.sum(z**2, -1, keepdims=True), 1))

    return parts.rnn(clip, padding=2)


def variational_autoencoder() -> Model:
    def loss(params: Any, x: jax.Array, key: jax.Array) -> jax.Array:
        mean, spread = jnp.split(forward(params[0], x, jax.nn.elu), 2, -1)
        z = mean + jnp.exp(spread) * jax.random.normal(key, mean.shape)
        divergence = jnp.mean(mean**2 + jnp.exp(2 * spread) - 2 * spread)
        return jnp.mean((forward(params[1], z, jax.nn.softplus) - x) ** 2) + divergence

    return loss, (layers(6, 16, 4), layers(2, 16, 6)), normal(1, 8, 6), jax.random.PRNGKey(3)


def spectral_and_scattered() -> Model:
    def loss(p: Any, edges: jax.Array) -> jax.Array:
        pooled = jax.ops.segment_sum(p["nodes"][edges], edges[::-1], 6)
        filtered = jnp.fft.ifft(jnp.fft.fft(pooled) * p["filter"]).real
        return jnp.sum(jnp.linalg.eigvalsh(filtered.T @ filtered) ** 0.5)

    params = {"nodes": normal(1, 6, 4), "filter": normal(2, 4) + 1j * normal(3, 4)}
    return loss, params, jnp.array([0, 1, 2, 3, 4, 5, 1, 3])


def python_branch() -> Model:
    return parts.mlp(lambda x: jnp.tanh(x) if x.sum() > 0 else jnp.sin(x))


def diffrax_solve() -> Model:
    return parts.ode(jnp.tanh)


def optimistix_root() -> Model:
    return parts.root(jnp.tanh)
