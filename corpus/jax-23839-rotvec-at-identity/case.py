import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.spatial.transform import Rotation

jax.config.update("jax_enable_x64", True)


def entry(angle: Array) -> Array:
    return Rotation.from_rotvec(jnp.array([0.0, 0.0, angle])).as_matrix()[0, 1]


def run(angle: float) -> Array:
    return jax.jit(jax.grad(entry))(angle)
