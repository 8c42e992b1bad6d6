import jax
import jax.numpy as jnp
import optax
from jax import Array


def run(gamma: float, built_in: bool = True) -> Array:
    def loss(logit: Array) -> Array:
        if built_in:
            return optax.sigmoid_focal_loss(logit, jnp.ones(()), gamma=gamma)
        return -jnp.exp(gamma * jax.nn.log_sigmoid(-logit)) * jax.nn.log_sigmoid(logit)

    return jax.grad(loss)(jnp.float32(30.0))
