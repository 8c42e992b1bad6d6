import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import AxisType, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 2)


def run(explicit: bool = True) -> Array:
    mesh = jax.make_mesh((2,), ("batch",), (AxisType.Explicit if explicit else AxisType.Auto,))
    with jax.set_mesh(mesh):
        x = jax.device_put(
            jnp.arange(6.0).reshape(2, 1, 3), NamedSharding(mesh, PartitionSpec("batch"))
        )
        gradient = jax.grad(lambda w: jax.lax.conv(x, w, (1,), "VALID").sum())(jnp.ones((1, 1, 2)))
        return gradient[0, 0]
