import jax
import jax.numpy as jnp


def run(x: float) -> jax.Array:
    return jax.grad(lambda x: jnp.log(jnp.exp(x)))(jnp.float32(x))
