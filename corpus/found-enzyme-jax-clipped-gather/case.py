import jax
import jax.numpy as jnp
from enzyme_ad.jax import enzyme_jax_ir
from jax import Array


def run(index: int = 9) -> Array:
    def total(x: Array) -> Array:
        return jnp.sum(x.at[jnp.array([index, 0])].get(mode="clip"))

    return jax.jit(jax.grad(enzyme_jax_ir()(total)))(jnp.array([1.0, 2.0, 3.0]))
