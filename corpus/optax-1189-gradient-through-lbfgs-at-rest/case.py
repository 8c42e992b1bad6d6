import jax
import jax.numpy as jnp
import optax
from jax import Array


def run(scaled: bool = True) -> Array:
    optimizer = optax.scale_by_lbfgs(memory_size=1, scale_init_precond=scaled)
    start = jnp.ones(1)
    state = optimizer.update(start, optimizer.init(start), start)[1]

    def next_step(position: Array) -> Array:
        return optimizer.update(position, state, position)[0][0]

    return jax.grad(next_step)(jnp.zeros(1))[0]
