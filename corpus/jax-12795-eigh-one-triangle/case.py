import jax
import jax.numpy as jnp
from jax import Array, lax


def run(mirrored: bool = False) -> Array:
    def largest(parts: Array) -> Array:
        matrix = jnp.zeros((2, 2), jnp.complex64).at[1, 0].set(lax.complex(*parts))
        if mirrored:
            matrix += jnp.tril(matrix, -1).conj().T
        return lax.linalg.eigh(matrix, lower=True, symmetrize_input=False)[1][-1]

    return jax.grad(largest)(jnp.array([3.0, 4.0]))
