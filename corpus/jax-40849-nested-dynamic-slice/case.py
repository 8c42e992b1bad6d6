import jax
import jax.numpy as jnp
from jax import Array, lax


@jax.jit
def picked_tangent(tangent: Array, outer: int, inner: int) -> Array:
    def pick(values: Array) -> Array:
        window = lax.dynamic_slice(values, (outer,), (3,))
        return lax.dynamic_slice(window, (inner,), (1,))[0]

    return jax.jvp(pick, (jnp.ones(8),), (tangent,))[1]


def run(start: int) -> Array:
    return picked_tangent(jnp.arange(8.0), start, 0)
