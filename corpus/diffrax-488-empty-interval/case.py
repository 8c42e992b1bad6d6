import diffrax
import jax
import jax.numpy as jnp
from jax import Array


def run(listed_times: bool = True) -> Array:
    def energy(start: Array) -> Array:
        saveat = diffrax.SaveAt(ts=jnp.array([0.5])) if listed_times else diffrax.SaveAt(t1=True)
        term = diffrax.ODETerm(lambda t, y, _: -y)
        solution = diffrax.diffeqsolve(term, diffrax.Euler(), 0.5, 0.5, 0.1, start, saveat=saveat)
        return solution.ys[0] ** 2

    return jax.grad(energy)(jnp.array(3.0))
