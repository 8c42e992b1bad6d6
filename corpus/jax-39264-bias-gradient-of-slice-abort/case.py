import jax
import jax.numpy as jnp
import numpy as np
from jax import Array


def readout(bias: Array, tokens: Array, weights: Array) -> Array:
    return jnp.sum((tokens + bias)[:, 10] * weights)


def run(jit: bool = True) -> None:
    weights = np.random.default_rng(0).normal(size=(512, 128)).astype(np.float32)
    gradient = jax.grad(readout, argnums=(0, 1))
    got, _ = (jax.jit(gradient) if jit else gradient)(
        jnp.zeros(128), jnp.ones((512, 12, 128)), weights
    )
    np.testing.assert_allclose(got, weights.sum(axis=0), atol=1e-3)
