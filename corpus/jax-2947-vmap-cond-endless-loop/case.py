import jax
import jax.numpy as jnp
from jax import Array, lax


def run(safe_operand: bool = False) -> Array:
    def grow(x: Array) -> Array:
        start = jnp.where(x > 0, x, 10.0) if safe_operand else x
        return lax.while_loop(lambda v: v < 10.0, lambda v: 2.0 * v, start)

    def guarded(x: Array) -> Array:
        return lax.cond(x > 0, grow, jnp.negative, x)

    return jax.vmap(jax.jacfwd(guarded))(jnp.array([3.0, -1.0]))
