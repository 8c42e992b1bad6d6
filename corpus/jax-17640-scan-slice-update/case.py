import jax
import jax.numpy as jnp
from jax import Array, lax


def run(steps: int, rows: int = 0) -> Array:
    def total(value: Array) -> Array:
        def push(table: Array, step: Array) -> tuple:
            row = step % 4
            kept = lax.dynamic_slice(table, (row, 0), (1, 16))
            table = lax.dynamic_update_slice(table, kept, (row, 1))
            return table.at[row, 0].set(value), None

        return jnp.sum(lax.scan(push, jnp.zeros((rows or steps, 32)), jnp.arange(steps))[0])

    return jax.jit(jax.grad(total))(1.0)
