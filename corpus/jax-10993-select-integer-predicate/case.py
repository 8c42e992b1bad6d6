import jax
import jax.numpy as jnp
from jax import Array, lax


def run(predicate: int) -> tuple:
    def choose(x: Array) -> Array:
        return lax.select(jnp.uint32(predicate), x, jnp.float32(7.0))

    return jax.value_and_grad(choose)(jnp.float32(3.0))
