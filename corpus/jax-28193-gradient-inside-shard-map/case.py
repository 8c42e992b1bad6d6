import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, PartitionSpec

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map


def run(seeded: bool = False) -> Array:
    def slopes(block: Array) -> Array:
        energy, pull_back = jax.vjp(lambda x: (x * x).sum(), block)
        return pull_back(0 * energy + 1)[0] if seeded else jax.grad(lambda x: (x * x).sum())(block)

    rows = PartitionSpec("rows")
    mesh = Mesh(jax.devices(), "rows")
    return shard_map(slopes, mesh=mesh, in_specs=rows, out_specs=rows)(jnp.array([1.0, 3.0]))
