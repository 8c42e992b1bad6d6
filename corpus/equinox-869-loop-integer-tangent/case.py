import equinox.internal as eqxi
import jax
import jax.numpy as jnp
from jax import Array


def run(kind: str = "checkpointed") -> Array:
    def cube(x: Array) -> Array:
        return eqxi.while_loop(
            lambda state: state[0] < 3,
            lambda state: (state[0] + 1, state[1] * x),
            (jnp.array(0), jnp.array(1.0)),
            max_steps=5,
            kind=kind,
        )[1]

    derivative = jax.jacfwd if kind == "lax" else jax.grad
    return jax.jit(derivative(cube))(jnp.array(2.0))
