import jax
import jax.numpy as jnp
from enzyme_ad.jax import enzyme_jax_ir
from jax import Array


def run(by_pad: bool = True) -> Array:
    def total(x: Array) -> Array:
        shifted = jax.lax.pad(x, 0.0, [(-1, 1, 0)]) if by_pad else jnp.pad(x[1:], (0, 1))
        return jnp.sum(shifted * shifted)

    return jax.jit(jax.grad(enzyme_jax_ir()(total)))(jnp.array([1.0, 2.0, 3.0]))
