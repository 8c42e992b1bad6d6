import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec


def run(axis_type: str) -> Array:
    kind = getattr(jax.sharding.AxisType, axis_type)
    mesh = Mesh(np.array(jax.devices()[:1]), ("batch",), axis_types=(kind,))
    x = jax.device_put(jnp.array([3.0]), NamedSharding(mesh, PartitionSpec("batch")))
    with jax.set_mesh(mesh):
        return jax.jit(jax.grad(lambda v: jnp.sum(v[:, None] ** 2)))(x)
