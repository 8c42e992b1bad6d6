import jax
import jax.numpy as jnp


def run(index: int) -> tuple:
    lookup = jax.value_and_grad(lambda table: jnp.sum(table[jnp.array([index])]))
    return lookup(jnp.array([4.0, 5.0, 6.0]))
