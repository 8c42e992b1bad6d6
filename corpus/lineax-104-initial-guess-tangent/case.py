import jax
import jax.numpy as jnp
import lineax as lx
from jax import Array, lax


def run(stopped: bool = False) -> Array:
    operator = lx.MatrixLinearOperator(
        jnp.diag(jnp.array([2.0, 4.0])), lx.positive_semidefinite_tag
    )

    def total(rhs: Array) -> Array:
        guess = lax.stop_gradient(rhs) if stopped else rhs
        solver = lx.CG(rtol=1e-5, atol=1e-5)
        return lx.linear_solve(operator, rhs, solver, options={"y0": guess}).value.sum()

    return jax.grad(total)(jnp.array([1.0, 3.0]))
