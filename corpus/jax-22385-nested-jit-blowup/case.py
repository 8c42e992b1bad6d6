import jax
from jax import Array


def run(depth: int, calls: int = 2) -> Array:
    def average(level: int, x: Array) -> Array:
        if level <= 2:
            return x
        return (jitted(level - 1, x) + (jitted(level - 2, x) if calls == 2 else x)) / 2

    jitted = jax.jit(average, static_argnums=0)
    return jax.jit(jax.grad(lambda x: jitted(depth, x)))(1.0)
