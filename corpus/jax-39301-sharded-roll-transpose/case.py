import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec


def neighbours(x: Array) -> Array:
    return jnp.roll(x, 1) + 10 * jnp.roll(x, -1)


def run(devices: int) -> Array:
    def energy(x: Array) -> Array:
        (pulled,) = jax.linear_transpose(neighbours, x)(x)
        return jnp.sum(pulled**2)

    mesh = Mesh(np.array(jax.devices()[:devices]), ("ring",))
    x = jax.device_put(jnp.array([1.0, 2.0, 3.0, 4.0]), NamedSharding(mesh, PartitionSpec("ring")))
    return jax.jit(jax.grad(energy))(x)
