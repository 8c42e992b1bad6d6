import jax
import jax.numpy as jnp
from jax import Array
from jax.experimental import sparse


def run(transpose: bool = True) -> Array:
    rows, cols = jnp.array([0, 1]), jnp.array([1, 0])
    dense, weights = jnp.array([[2.0], [7.0]]), jnp.array([[2.0], [5.0]])

    def score(values: Array) -> Array:
        indices = (rows, cols) if transpose else (cols, rows)
        matrix = sparse.COO((values, *indices), shape=(2, 2))
        return jnp.sum(weights * sparse.coo_matmat(matrix, dense, transpose=transpose))

    return jax.grad(score)(jnp.ones(2))
