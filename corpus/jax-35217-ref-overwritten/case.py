import jax
from jax import Array


def run(overwrite: bool = True) -> Array:
    @jax.jit
    def model(x: Array) -> Array:
        cell = jax.new_ref(x)
        before = cell[...]
        if not overwrite:
            return before * 5.0
        cell[...] = 5.0
        return before * cell[...]

    return jax.grad(model)(2.0)
