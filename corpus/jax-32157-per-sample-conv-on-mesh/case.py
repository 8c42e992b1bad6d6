import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 2)


def response(kernel: Array, sample: Array) -> Array:
    return jax.lax.conv(sample[None], kernel, (1,), "VALID").sum()


def run(mapped: bool = True) -> Array:
    everywhere = NamedSharding(Mesh(jax.devices(), "copies"), PartitionSpec())
    kernel, samples = jax.device_put(
        (jnp.ones((1, 1, 2)), jnp.arange(6.0).reshape(2, 1, 3)), everywhere
    )
    if mapped:
        return jax.vmap(jax.grad(response), (None, 0))(kernel, samples)[:, 0, 0]
    return jax.lax.map(lambda sample: jax.grad(response)(kernel, sample), samples)[:, 0, 0]
