import jax
import jax.numpy as jnp
from jax import Array


def run(dtype: str) -> Array:
    return jax.hessian(lambda x: 1 / (x / jnp.arctan2(x, x) / 2))(jnp.array(-0.125, dtype))
