import jax
import jax.numpy as jnp
import lineax as lx
from jax import Array, lax


def run(batched: bool = True) -> Array:
    def total(column: Array) -> Array:
        operator = lx.MatrixLinearOperator(column[:, None])

        def fit(target: Array) -> Array:
            return lx.linear_solve(operator, target, lx.AutoLinearSolver(well_posed=False)).value

        targets = jnp.array([[1.0, 0.0], [0.0, 2.0], [3.0, 4.0]])
        return jnp.sum(jax.vmap(fit)(targets) if batched else lax.map(fit, targets))

    return jax.jit(jax.grad(total))(jnp.array([1.0, 1.0]))
