import weakref

import jax
from jax import Array

WEAK_TABLE = weakref.WeakKeyDictionary()
PLAIN_TABLE = {}


def run(weak: bool = True) -> Array:
    def cube(x: Array) -> Array:
        return x**3

    slope = jax.jit(lambda function, x: jax.grad(function)(x), static_argnums=0)
    (WEAK_TABLE if weak else PLAIN_TABLE)[cube] = slope
    return slope(cube, 2.0)
