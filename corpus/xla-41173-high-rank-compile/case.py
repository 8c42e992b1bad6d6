import jax
import jax.numpy as jnp
from jax import Array


def squared_norm(gate: Array, state: Array) -> Array:
    for axis in (0, 3, state.ndim - 2):
        state = jnp.moveaxis(jnp.tensordot(gate, state, ((1,), (axis,))), 0, axis)
    return jnp.sum(state**2)


def run(rank: int) -> Array:
    return jnp.trace(jax.jit(jax.grad(squared_norm))(jnp.eye(2), jnp.ones((2,) * rank)))
