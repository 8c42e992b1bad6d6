from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array


def fit(jit: Callable, rate: float) -> float:
    @jit
    def descend(w: Array) -> Array:
        return w - rate * jax.grad(lambda v: jnp.sum(v**2))(w)

    def score(w: Array) -> Array:
        return jit(lambda v: jnp.sum(v))(w)

    w = jnp.ones(3)
    for _ in range(3):
        w = descend(w)
        last = score(w)
    return float(last)


def run(filtered: bool = True) -> list[float]:
    scores = []
    for rate in (0.25, 0.125, 0.5, 0.375):
        scores.append(fit(eqx.filter_jit if filtered else jax.jit, rate))
        jax.clear_caches()
    return scores
