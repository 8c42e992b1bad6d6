import jax
import jax.numpy as jnp
from jax import Array, lax


def running_total(xs: Array) -> Array:
    return lax.scan(lambda total, x: (total + x, total + x), 0.0, xs)[1]


def run(vjp: bool = False) -> Array:
    ones = jnp.ones(3)
    transpose = (
        jax.vjp(running_total, ones)[1] if vjp else jax.linear_transpose(running_total, ones)
    )
    return transpose(ones)[0]
