import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh, PartitionSpec

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map


def run(copy_per_device: bool = False) -> Array:
    weight = jnp.array([0.5, -1.5])

    def per_row(row: Array, copy: Array) -> Array:
        return jax.grad(jnp.dot)(copy[0] if copy_per_device else weight, row[0])[None]

    mesh = Mesh(np.array(jax.devices()[:2]), ("rows",))
    split = PartitionSpec("rows")
    sharded = shard_map(per_row, mesh=mesh, in_specs=(split, split), out_specs=split)
    return jax.jit(sharded)(jnp.arange(4.0).reshape(2, 2), jnp.stack([weight, weight]))
