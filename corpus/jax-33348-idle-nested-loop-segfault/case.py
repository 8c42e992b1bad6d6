import jax
import jax.numpy as jnp
from jax import Array, lax


def run(inner_loop: bool = True) -> Array:
    def step(state: Array) -> Array:
        if inner_loop:
            lax.fori_loop(0, 3, lambda _, carry: carry, 0)
        return jnp.zeros_like(state)

    def scaled(x: Array) -> Array:
        rest = jnp.array([0, 0])
        final = lax.while_loop(lambda state: jnp.any(state != rest), step, rest)
        return x * (1 + jnp.sum(final))

    return jax.jit(lambda x: jax.jvp(scaled, (x,), (1.0,))[1])(2.0)
