import jax
import jax.numpy as jnp
from jax import Array, lax


def cropped_sum(x: Array) -> Array:
    cropped = lax.pad(x[None], 0.0, [(0, 0, 1), (-1, 0, 0)])
    return lax.reduce_window(cropped, 0.0, lax.add, (1, 2), (1, 1), ((0, 0), (1, 0)))[0, 0]


def run(jit: bool = True) -> Array:
    derivative = jax.jacfwd(cropped_sum)
    return (jax.jit(derivative) if jit else derivative)(jnp.ones(2))
