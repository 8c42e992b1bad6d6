import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

jitted_square = jax.jit(lambda matrix: matrix @ matrix)


def run(jax_in_callback: bool = True) -> Array:
    def square_on_host(matrix: Array) -> np.ndarray:
        if jax_in_callback:
            return np.asarray(jitted_square(matrix))
        return np.asarray(matrix) @ np.asarray(matrix)

    def corner(scale: Array, matrix: Array) -> Array:
        return scale * jax.pure_callback(square_on_host, matrix, matrix @ matrix)[0, 0]

    slope = jax.jit(jax.grad(corner))
    matrix = jnp.full((256, 256), 1 / 256)
    return 256 * jnp.stack([slope(1.0, matrix) for _ in range(50)]).mean()
