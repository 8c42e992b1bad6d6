import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, PartitionSpec

if hasattr(jax, "shard_map"):
    from jax import shard_map
else:
    from jax.experimental.shard_map import shard_map


def ramp(t: Array) -> Array:
    return t * jnp.arange(3.0)


def run(inside: bool = True) -> Array:
    whole, mesh = PartitionSpec(), Mesh(jax.devices(), "copies")
    mapped = shard_map(
        jax.jacfwd(ramp) if inside else ramp, mesh=mesh, in_specs=whole, out_specs=whole
    )
    return (mapped if inside else jax.jacfwd(mapped))(jnp.array(1.0))
