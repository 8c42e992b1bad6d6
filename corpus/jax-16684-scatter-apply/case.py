import jax
import jax.numpy as jnp
from jax import Array


def run(apply: bool = True) -> Array:
    def total(x: Array) -> Array:
        return jnp.sum(x.at[1].apply(jnp.exp) if apply else x.at[1].set(jnp.exp(x[1])))

    return jax.grad(total)(jnp.array([1.0, 2.0]))
