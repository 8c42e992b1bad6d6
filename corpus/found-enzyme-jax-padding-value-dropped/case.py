import jax
import jax.numpy as jnp
from enzyme_ad.jax import enzyme_jax_ir
from jax import Array


def run(by_pad: bool = True) -> Array:
    def padded(value: Array) -> Array:
        if by_pad:
            return jnp.pad(jnp.ones(2), 1, constant_values=value)
        return jnp.concatenate([value[None], jnp.ones(2), value[None]])

    def slope(value: Array, cotangent: Array) -> Array:
        return jax.vjp(enzyme_jax_ir()(padded), value)[1](cotangent)[0]

    return jax.jit(slope)(jnp.array(3.0), jnp.ones(4))
