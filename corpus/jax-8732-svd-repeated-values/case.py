import jax
import jax.numpy as jnp
from jax import Array

jax.config.update("jax_enable_x64", True)


def score(matrix: Array) -> Array:
    u, s, vt = jnp.linalg.svd(matrix, full_matrices=False)
    return jnp.sum(jnp.array([[1.0, 2.0], [3.0, 4.0]]) * ((u * s) @ vt))


def run(diagonal: list) -> Array:
    return jax.grad(score)(jnp.diag(jnp.array(diagonal)))
