import jax
import jax.numpy as jnp
from jax import Array, lax


def masked(keep: Array, x: Array) -> Array:
    return x * keep


def run(static: bool = True) -> Array:
    if static:
        gate = jax.custom_jvp(masked, nondiff_argnums=(0,))
        gate.defjvp(lambda keep, primals, tangents: (primals[0] * keep, tangents[0] * keep))
    else:
        gate = jax.custom_jvp(masked)
        gate.defjvp(lambda primals, tangents: (masked(*primals), tangents[1] * primals[0]))

    def total(x: Array) -> Array:
        keeps = jnp.array([[True, True, False], [True, False, True]])
        return lax.scan(lambda carry, keep: (gate(keep, carry), None), x, keeps)[0].sum()

    return jax.grad(total)(jnp.ones(3))
