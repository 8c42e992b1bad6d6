import diffrax
import jax
import jax.numpy as jnp
from jax import Array


def run(declared: bool = False) -> Array:
    def final(switch: Array) -> Array:
        term = diffrax.ODETerm(lambda t, y, end: jnp.where(t < end, -y, 0.0))
        jumps = switch[None] if declared else None
        controller = diffrax.PIDController(rtol=1e-4, atol=1e-4, jump_ts=jumps)
        solution = diffrax.diffeqsolve(
            term, diffrax.Heun(), 0.0, 1.0, 0.01, 1.0, switch, stepsize_controller=controller
        )
        return solution.ys[0]

    return jax.grad(final)(jnp.array(0.5))
