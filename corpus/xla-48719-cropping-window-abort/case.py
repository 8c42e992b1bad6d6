import jax
import jax.numpy as jnp
from jax import Array, lax


def run(crop_by_padding: bool = True) -> Array:
    def energy(image: Array) -> Array:
        image, top = (image, -1) if crop_by_padding else (image[1:], 0)
        kept = lax.reduce_window(image, 0.0, lax.add, (1, 1), (1, 1), ((top, 0), (0, 0)))
        return jnp.sum(kept**2)

    return jax.jit(jax.grad(energy))(jnp.ones((3, 2)))
