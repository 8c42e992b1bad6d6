import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map


def run(tiled: bool = True) -> Array:
    def exchange(row: Array) -> Array:
        if tiled:
            return lax.all_to_all(row, "ring", 1, 0, tiled=True)
        return lax.all_to_all(row.reshape(2, 2), "ring", 0, 0)

    mesh = Mesh(np.array(jax.devices()[:2]), ("ring",))
    by_rows, by_columns = PartitionSpec("ring", None), PartitionSpec(None, "ring")
    reshard = shard_map(exchange, mesh=mesh, in_specs=by_rows, out_specs=by_columns)
    weights = jnp.arange(8.0).reshape(2, 4)
    return jax.jit(jax.grad(lambda x: jnp.sum(weights * reshard(x))))(jnp.ones((2, 4)))
