import jax
import jax.numpy as jnp
from jax import Array


def tag_and_growth(tag: float, x: Array) -> tuple:
    return tag, jnp.exp(x)


def run(jit: bool = True) -> Array:
    inner = jax.jit(tag_and_growth) if jit else tag_and_growth
    return jax.grad(lambda x: inner(5.0, x)[0] * x)(2.0)
