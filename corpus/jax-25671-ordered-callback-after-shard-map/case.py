import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental import io_callback
from jax.sharding import Mesh, PartitionSpec

if hasattr(jax, "shard_map"):
    shard_map = jax.shard_map
else:
    from jax.experimental.shard_map import shard_map


def run(ordered: bool = True) -> list[Array]:
    def logged_gradient(x: Array) -> Array:
        gradient = jax.grad(lambda v: jnp.sum(v**2))(x)
        io_callback(lambda _: None, None, gradient, ordered=ordered)
        return gradient

    mesh = Mesh(np.array(jax.devices()), ("rows",))
    split = PartitionSpec("rows")
    sharded = shard_map(logged_gradient, mesh=mesh, in_specs=split, out_specs=split)
    x = jnp.arange(4.0)
    return [np.asarray(jax.jit(function)(x)) for function in (sharded, logged_gradient)]
