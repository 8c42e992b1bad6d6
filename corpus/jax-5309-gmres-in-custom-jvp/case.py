import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.sparse.linalg import gmres

jax.config.update("jax_enable_x64", True)


def run(iterative: bool = True) -> Array:
    matrix = jnp.array([[4.0, 1.0], [2.0, 3.0]])

    @jax.custom_jvp
    def solve(b: Array) -> Array:
        return jnp.linalg.solve(matrix, b)

    @solve.defjvp
    def solve_jvp(primals: tuple, tangents: tuple) -> tuple:
        (db,) = tangents
        return solve(*primals), gmres(matrix, db)[0] if iterative else jnp.linalg.solve(matrix, db)

    return jax.grad(lambda b: jnp.sum(solve(b)))(jnp.ones(2))
