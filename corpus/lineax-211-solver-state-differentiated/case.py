from typing import Any

import jax
import jax.numpy as jnp
import lineax
import numpy as np
from jax import Array


class HostInverse(lineax.Diagonal):
    """Its state comes from outside JAX, which the rule of linear_solve need not look into."""

    def init(self, operator: Any, options: Any) -> Any:
        entries = lineax.diagonal(operator)
        copied = jax.pure_callback(np.array, jax.ShapeDtypeStruct((2,), jnp.float32), entries)
        return super().init(lineax.DiagonalLinearOperator(copied), options)


def run(own_state: bool = False) -> Array:
    def total(entries: Array) -> Array:
        solver, extra = HostInverse(), {}
        if own_state:
            frozen = lineax.DiagonalLinearOperator(jax.lax.stop_gradient(entries))
            extra["state"] = solver.init(frozen, {})
        operator = lineax.DiagonalLinearOperator(entries)
        return lineax.linear_solve(operator, jnp.ones(2), solver, **extra).value.sum()

    return jax.grad(total)(jnp.array([1.0, 2.0]))
