"""One iteration of the loop: make a fresh closure, compile it, and call it once."""

import equinox as eqx
import jax
import jax.numpy as jnp

OPERATIONS = {
    "multiply": lambda a, b: a * b,
    "solve": jnp.linalg.solve,
    "add": lambda a, b: a + b,
    "stop_gradient": lambda a, b: jax.lax.stop_gradient(a) * jax.lax.stop_gradient(b),
}
COMPILERS = {"equinox": eqx.filter_jit, "jax": jax.jit}
CACHE_OWNERS = {"equinox": eqx, "jax": jax}

kept = []


def run(
    operation: str = "multiply",
    nested: bool = True,
    compiler: str = "equinox",
    keep: bool = False,
    clear: str = "",
) -> tuple:
    function = OPERATIONS[operation]

    def inner(a: jax.Array, b: jax.Array) -> tuple:
        return jax.jvp(function, (a, b), (a, b))

    def closure(primals: tuple, tangents: tuple) -> tuple:
        return jax.jvp(inner if nested else function, primals, tangents)

    if keep:
        kept.append(closure)
    point = jnp.eye(3), jnp.ones(3)
    result = COMPILERS[compiler](closure)(point, point)
    if clear:
        CACHE_OWNERS[clear].clear_caches()
    return result
