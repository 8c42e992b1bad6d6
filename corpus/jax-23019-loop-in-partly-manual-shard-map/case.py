import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.sharding import Mesh, PartitionSpec


def squares(rows: Array) -> Array:
    return lax.map(jnp.square, rows)


def run(automatic: list[str]) -> Array:
    mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("rows", "columns"))
    split = PartitionSpec("rows")
    specs = {"mesh": mesh, "in_specs": split, "out_specs": split}
    if hasattr(jax, "shard_map"):
        manual = set(mesh.axis_names) - set(automatic)
        sharded = jax.shard_map(squares, **specs, axis_names=manual, check_vma=False)
    else:
        from jax.experimental.shard_map import shard_map

        sharded = shard_map(squares, **specs, auto=frozenset(automatic), check_rep=False)
    return jax.jit(jax.grad(lambda x: sharded(x).sum()))(jnp.arange(8.0).reshape(4, 2))
