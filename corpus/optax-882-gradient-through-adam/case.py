import jax
import jax.numpy as jnp
import optax
from jax import Array


def run(eps_root: float) -> Array:
    adam = optax.adam(0.1, eps_root=eps_root)

    def after_one_step(w: Array) -> Array:
        # The inner loss has a zero gradient in w[1].
        inner = jax.grad(lambda v: jnp.sum((v * jnp.array([1.0, 0.0])) ** 2))(w)
        updates, _ = adam.update(inner, adam.init(w))
        return optax.apply_updates(w, updates).sum()

    return jax.grad(after_one_step)(jnp.array([2.0, 3.0]))
