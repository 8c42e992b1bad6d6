import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import boxcox

jax.config.update("jax_enable_x64", True)


def series(x: Array, power: Array) -> Array:
    return jnp.log(x) * (1 + power * jnp.log(x) / 2)


def run(built_in: bool = True) -> Array:
    return jax.grad(boxcox if built_in else series, 1)(jnp.exp(1.0), 0.0)
