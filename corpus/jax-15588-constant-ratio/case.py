import jax

jax.config.update("jax_enable_x64", True)


def run(x: float) -> jax.Array:
    return jax.grad(lambda x: 1e30 * (1 - x / x))(x)
