import jax
import jax.numpy as jnp
from jax import Array, lax
from jax.scipy.special import expi

jax.config.update("jax_enable_x64", True)


def run(one_by_one: bool = False) -> Array:
    def loss(x: Array) -> Array:
        return jnp.sum((lax.map(expi, x) if one_by_one else expi(x)) ** 2)

    return jax.grad(loss)(jnp.array([-1e-12, -2.0]))
