"""Networks that take the function under test as an argument, so sound and faulty ones are alike."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Function = Callable[..., Any]
Model = tuple[Any, ...]


def normal(seed: int, *shape: int, scale: float = 1.0) -> jax.Array:
    return jnp.asarray(scale * np.random.default_rng(seed).standard_normal(shape), jnp.float32)


def layers(*sizes: int) -> list[dict[str, jax.Array]]:
    return [
        {"w": normal(n, a, b, scale=a**-0.5), "b": normal(n + 50, b, scale=0.1)}
        for n, (a, b) in enumerate(pairwise(sizes))
    ]


def forward(params: Any, x: jax.Array, activation: Function) -> jax.Array:
    for layer in params[:-1]:
        x = activation(x @ layer["w"] + layer["b"])
    return x @ params[-1]["w"] + params[-1]["b"]


def cross_entropy(logits: jax.Array, labels: jax.Array) -> jax.Array:
    return -jnp.mean(jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1))


def mlp(activation: Function, sizes: tuple[int, ...] = (8, 32, 32, 4), batch: int = 16) -> Model:
    def loss(params: Any, x: jax.Array, labels: jax.Array) -> jax.Array:
        return cross_entropy(forward(params, x, activation), labels)

    return loss, layers(*sizes), normal(99, batch, sizes[0]), jnp.arange(batch) % sizes[-1]


def layer_norm(x: jax.Array) -> jax.Array:
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def transformer(
    softmax: Function = jax.nn.softmax,
    norm: Function = layer_norm,
    width: int = 16,
    depth: int = 1,
    length: int = 8,
) -> Model:
    def dense(seed: int, a: int, b: int) -> dict[str, jax.Array]:
        return {"w": normal(seed, a, b, scale=a**-0.5), "b": normal(seed + 1, b, scale=0.1)}

    def apply(layer: Any, x: jax.Array) -> jax.Array:
        return x @ layer["w"] + layer["b"]

    def loss(params: Any, tokens: jax.Array) -> jax.Array:
        x = params["embedding"][tokens]
        causal = jnp.tril(jnp.ones((length, length), bool))
        for block in params["blocks"]:
            h = norm(x)
            q, k, v = (apply(block[name], h).reshape(2, length, 2, -1) for name in "qkv")
            scores = jnp.einsum("bihd,bjhd->bhij", q, k) / np.sqrt(q.shape[-1])
            attention = softmax(jnp.where(causal, scores, -jnp.inf))
            x += apply(block["o"], jnp.einsum("bhij,bjhd->bihd", attention, v).reshape(x.shape))
            x += apply(block["down"], jax.nn.gelu(apply(block["up"], norm(x))))
        logits = norm(x) @ params["embedding"].T
        return cross_entropy(logits.reshape(-1, 50), jnp.roll(tokens, -1, 1).ravel())

    shapes = dict.fromkeys("qkvo", (width, width))
    shapes |= {"up": (width, 4 * width), "down": (4 * width, width)}
    blocks = [
        {name: dense(20 * d + 2 * n, *shape) for n, (name, shape) in enumerate(shapes.items())}
        for d in range(depth)
    ]
    tokens = jnp.asarray(np.random.default_rng(0).integers(0, 50, (2, length)), jnp.int32)
    return loss, {"embedding": normal(7, 50, width, scale=0.3), "blocks": blocks}, tokens


def max_pool(x: jax.Array) -> jax.Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")


def convnet(activation: Function, pool: Function = max_pool, bias: float = 0.1) -> Model:
    def loss(params: Any, images: jax.Array, labels: jax.Array) -> jax.Array:
        x = images
        for kernel, offset in params["convolutions"]:
            x = pool(activation(lax.conv(x, kernel, (1, 1), "SAME") + offset[:, None, None]))
        return cross_entropy(x.reshape(len(x), -1) @ params["head"], labels)

    convolutions = [
        (normal(1, 4, 1, 3, 3, scale=0.4), normal(2, 4, scale=bias)),
        (normal(3, 8, 4, 3, 3, scale=0.2), normal(4, 8, scale=bias)),
    ]
    # A blank border, as in MNIST, where the pooling ties.
    images = jnp.pad(normal(5, 4, 1, 6, 6), [(0, 0), (0, 0), (3, 3), (3, 3)])
    params = {"convolutions": convolutions, "head": normal(6, 72, 4, scale=0.2)}
    return loss, params, images, jnp.arange(4)


def rnn(cell: Function, steps: int = 12, padding: int = 0) -> Model:
    def loss(params: Any, xs: jax.Array) -> jax.Array:
        def step(h: jax.Array, x: jax.Array) -> tuple[jax.Array, jax.Array]:
            h = cell(h @ params["w"] + x @ params["u"] + params["b"])
            return h, h

        return jnp.mean((lax.scan(step, jnp.zeros((3, 8)), xs)[1] - 0.3) ** 2)

    params = {"w": normal(1, 8, 8, scale=0.3), "u": normal(2, 4, 8, scale=0.5), "b": jnp.zeros(8)}
    return loss, params, normal(3, steps, 3, 4).at[:padding].set(0)


def ode(activation: Function, *, is_adaptive: bool = True) -> Model:
    import diffrax

    def loss(params: Any, start: jax.Array) -> jax.Array:
        term = diffrax.ODETerm(lambda t, y, params: forward(params, y, activation) - 0.5 * y)
        controller = (
            diffrax.PIDController(1e-3, 1e-6) if is_adaptive else diffrax.ConstantStepSize()
        )
        solution = diffrax.diffeqsolve(
            term, diffrax.Tsit5(), 0, 2, 0.2, start, params, stepsize_controller=controller
        )
        return jnp.sum(solution.ys**2)

    return loss, layers(3, 8, 3), normal(9, 3)


def root(activation: Function) -> Model:
    import optimistix

    def loss(params: Any, x: jax.Array) -> jax.Array:
        def residual(z: jax.Array, params: Any) -> jax.Array:
            return z - activation(params["w"] @ z + params["u"] @ x)

        solver = optimistix.Newton(rtol=1e-5, atol=1e-5)
        return jnp.sum(
            (optimistix.root_find(residual, solver, jnp.zeros(5), params).value - 1) ** 2
        )

    return loss, {"w": normal(1, 5, 5, scale=0.2), "u": normal(2, 5, 3, scale=0.5)}, normal(3, 3)
