import jax
import jax.numpy as jnp
from jax import Array


def run(rows: int) -> Array:
    slope, curvature = jnp.array([2.0, 3.0, 5.0]), jnp.zeros((3, 3))

    def cost(offset: Array) -> Array:
        return jnp.dot(offset, slope) + jnp.dot(jnp.dot(offset, curvature), offset)

    def mean_cost(centre: Array, samples: Array) -> Array:
        return jnp.mean(jax.vmap(cost)(samples - centre))

    return jax.jit(jax.grad(mean_cost))(jnp.ones(3), jnp.ones((rows, 3)))
