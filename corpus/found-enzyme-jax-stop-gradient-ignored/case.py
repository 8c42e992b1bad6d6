import jax
import jax.numpy as jnp
from enzyme_ad.jax import enzyme_jax_ir
from jax import Array


def product(x: Array) -> Array:
    return x * jax.lax.stop_gradient(x)


def run(by_enzyme: bool = True) -> Array:
    function = enzyme_jax_ir()(product) if by_enzyme else product
    return jax.jit(jax.grad(function))(jnp.array(3.0))
