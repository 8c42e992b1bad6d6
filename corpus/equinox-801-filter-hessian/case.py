import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array


def run(filtered: bool = True) -> Array:
    hessian = eqx.filter_hessian if filtered else jax.hessian
    return hessian(lambda x: 3 * x)(jnp.array(5.0))
