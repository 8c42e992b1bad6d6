import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import logsumexp


def run(masked: float) -> Array:
    keep = jnp.array([True, True, False])
    return jax.grad(lambda z: logsumexp(z, where=keep))(jnp.array([1.0, 1.0, masked]))
