import equinox.internal as eqxi
import jax
import jax.numpy as jnp
from jax import Array


def run(guarded: bool = True) -> Array:
    def model(x: Array) -> Array:
        clock, value = eqxi.while_loop(
            lambda state: state[0] < 3.0,
            lambda state: (state[0] + 1.0, 2.0 * state[1]),
            (jnp.array(0.0), x),
            max_steps=4,
            kind="checkpointed",
        )
        return (eqxi.nondifferentiable(clock) if guarded else clock) * value

    return jax.grad(model)(jnp.array(1.0))
