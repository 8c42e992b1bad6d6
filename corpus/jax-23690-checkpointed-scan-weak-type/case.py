import equinox.internal as eqxi
import jax
import jax.numpy as jnp
from jax import Array


def run(kind: str = "checkpointed") -> Array:
    def total(xs: Array) -> Array:
        return jnp.sum(eqxi.scan(lambda carry, x: (carry, x * x), 0, xs, kind=kind)[1])

    return jax.jit(jax.grad(total))(jnp.array([1.0, 2.0, 3.0]))
