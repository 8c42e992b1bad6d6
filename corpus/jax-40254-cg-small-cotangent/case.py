import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.sparse.linalg import cg


def run(scale: float) -> np.ndarray:
    matrix = 1e6 * (3 * np.eye(40) - np.eye(40, k=1) - np.eye(40, k=-1))

    def loss(b: Array) -> Array:
        solution, _ = cg(jnp.asarray(matrix, jnp.float32), b, M=lambda r: r / 3e6, tol=1e-6)
        return scale * jnp.sum(solution)

    got = np.asarray(jax.grad(loss)(jnp.full(40, 100.0)))
    return (got / (scale * np.linalg.solve(matrix, np.ones(40))))[:3]
