import jax
import jax.numpy as jnp
from jax import Array


def run(guarded: bool = False) -> Array:
    def total(t: Array) -> Array:
        matrix = t * jnp.full((4, 4), jnp.nan)
        if not guarded:
            return jnp.linalg.eigvals(matrix).real.sum()
        finite = jnp.isfinite(matrix).all()
        values = jnp.linalg.eigvals(jnp.where(finite, matrix, jnp.diag(jnp.arange(4.0))))
        return values.real.sum() * jnp.where(finite, 1.0, jnp.nan)

    return jax.jvp(total, (1.0,), (1.0,))[1]
