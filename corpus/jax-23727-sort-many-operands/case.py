import jax
import jax.numpy as jnp
from jax import Array, lax


def run(arrays: int) -> Array:
    return jax.grad(lambda x: lax.sort([x] * arrays)[0][0])(jnp.array([2.0, 1.0]))
