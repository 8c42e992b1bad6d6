import jax
import jax.numpy as jnp
from jax import Array


def run(n: int) -> Array:
    logits = jnp.zeros(n, jnp.float16).at[0].set(5.0)
    return jax.grad(lambda z: jnp.sum(jax.nn.log_softmax(z)))(logits)[0]
