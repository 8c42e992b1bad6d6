import jax
import jax.numpy as jnp
from jax import Array, lax


def run(real: float) -> Array:
    return jax.grad(lambda parts: jnp.abs(lax.complex(*parts)))(jnp.array([real, 0.0]))
