import jax
import jax.numpy as jnp
from jax import Array
from jax.experimental.sparse import BCOO


def product(matrix: BCOO) -> Array:
    return matrix @ jnp.array([3.0, 5.0])


custom_product = jax.custom_jvp(product)
custom_product.defjvp(lambda primals, tangents: (product(*primals), product(*tangents)))


def run(custom: bool = True) -> Array:
    def swap(t: Array) -> Array:
        matrix = BCOO((t * jnp.ones(2), jnp.array([[0, 1], [1, 0]])), shape=(2, 2))
        return custom_product(matrix) if custom else product(matrix)

    return jax.jvp(swap, (2.0,), (1.0,))[1]
