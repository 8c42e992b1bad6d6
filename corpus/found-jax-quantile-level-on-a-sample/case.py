import jax
import jax.numpy as jnp

SAMPLES = jnp.array([0.0, 2.0, 4.0, 6.0, 8.0])


def by_interpolation(samples: jax.Array, level: jax.Array) -> jax.Array:
    return jnp.interp(level, jnp.linspace(0, 1, len(samples)), jnp.sort(samples))


def run(built_in: bool = True) -> jax.Array:
    quantile = jnp.quantile if built_in else by_interpolation
    return jax.grad(quantile, argnums=1)(SAMPLES, 0.5)
