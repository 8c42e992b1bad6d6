import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, PartitionSpec

jax.config.update("jax_num_cpu_devices", 2)


def run(jacobian: str) -> Array:
    def slopes(block: Array) -> Array:
        return getattr(jax, jacobian)(jnp.square)(block)[0]

    rows = PartitionSpec("rows")
    mesh = Mesh(jax.devices(), "rows")
    return jax.shard_map(slopes, mesh=mesh, in_specs=rows, out_specs=rows)(jnp.array([1.0, 3.0]))
