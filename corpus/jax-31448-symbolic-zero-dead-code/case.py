import jax
import jax.numpy as jnp
from jax import Array


def run(symbolic: bool = True) -> Array:
    @jax.custom_jvp
    def identity(signal: Array, setting: Array) -> tuple:
        return signal, setting

    identity.defjvp(
        lambda primals, tangents: (identity(*primals), tangents), symbolic_zeros=symbolic
    )

    def model(x: Array) -> tuple:
        return jax.jit(identity)(x, jnp.array(5.0))

    return jax.jacfwd(jax.jacrev(model))(jnp.ones(2))[0].ravel()
