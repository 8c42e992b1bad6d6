import jax
import jax.numpy as jnp
from jax import Array


def reciprocal(t: Array) -> Array:
    return jnp.linalg.solve(t * jnp.eye(2), jnp.array([1.0, 0.0]))[0]


def pulled_back(x: Array) -> Array:
    def pushed(v: Array) -> Array:
        return jax.jvp(jax.vmap(reciprocal), (x,), (v,))[1]

    return jax.vjp(pushed, jnp.ones(1))[1](x)[0]


def run(outer: str) -> Array:
    return jax.jit(getattr(jax, outer)(pulled_back))(jnp.array([2.0]))
