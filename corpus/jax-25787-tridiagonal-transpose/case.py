import jax
import jax.numpy as jnp
from jax import Array, lax

jax.config.update("jax_enable_x64", True)


def run(upper: list, cotangent: list) -> Array:
    bands = jnp.array([[0.0, 1.0, 2.0], [5.0, 6.0, 7.0], upper])
    column = jnp.array(cotangent)[:, None]
    transpose = jax.linear_transpose(lambda b: lax.linalg.tridiagonal_solve(*bands, b), column)
    return transpose(column)[0].ravel()
