import jax
import jax.numpy as jnp
from jax import Array, lax


def run(traced: bool = True) -> Array:
    @jax.jit
    def pair_sums(x: Array) -> Array:
        zero = jnp.zeros((), x.dtype) if traced else 0.0
        return lax.reduce_window(x, zero, lax.add, (2,), (1,), "VALID")

    return jax.grad(lambda x: jnp.sum(pair_sums(x)))(jnp.ones(3))
