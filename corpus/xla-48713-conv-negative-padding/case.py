import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax


def run(crop_by_padding: bool = True) -> None:
    def energy(kernel: Array, image: Array) -> Array:
        image, left = (image, -5) if crop_by_padding else (image[:, :, 5:], 0)
        layout = "NHWC", "HWIO", "NHWC"
        out = lax.conv_general_dilated(
            image, kernel, (1, 1), ((0, 0), (left, 1)), dimension_numbers=layout
        )
        return jnp.sum(out**2) / 2

    image = np.random.default_rng(0).uniform(1, 2, (1, 15, 6, 8)).astype(np.float32)
    got = jax.jit(jax.grad(energy))(jnp.eye(8).reshape(1, 1, 8, 8), image)[0, 0]
    kept = image[0, :, -1]
    np.testing.assert_allclose(got, kept.T @ kept, rtol=1e-4)
