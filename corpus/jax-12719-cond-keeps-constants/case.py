import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax


def run(closed_over: bool = True) -> Array:
    table = jax.device_put(np.full(6_000_000, 2.0, np.float32))

    def model(x: Array) -> Array:
        if closed_over:
            return lax.cond(x > 0, lambda: x * jnp.max(table), lambda: x)
        return lax.cond(x > 0, lambda x, t: x * jnp.max(t), lambda x, t: x, x, table)

    return jax.grad(model)(1.0)
