import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import expi


def run(check: bool = True) -> Array:
    with jax.check_tracer_leaks(check):
        return jax.grad(expi)(jnp.float32(2.0))
