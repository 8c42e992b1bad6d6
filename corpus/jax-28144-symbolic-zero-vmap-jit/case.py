import jax
import jax.numpy as jnp
from jax import Array


def run(symbolic: bool = True) -> Array:
    @jax.custom_jvp
    def quantise(x: Array) -> Array:
        return jnp.floor(x)

    @quantise.defjvp
    def quantise_jvp(primals: tuple, _: tuple) -> tuple:
        out = quantise(*primals)
        if symbolic:
            return out, jax.custom_derivatives.zero_from_primal(out, symbolic_zeros=True)
        return out, jnp.zeros_like(out)

    return jax.jvp(jax.vmap(jax.jit(quantise)), (jnp.array([0.5, 1.5]),), (jnp.ones(2),))[1]
