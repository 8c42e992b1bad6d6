import diffrax
import jax
import jax.numpy as jnp
from jax import Array


def run(dtmin: float) -> Array:
    def final(start: Array) -> Array:
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(lambda t, y, _: -y),
            diffrax.Bosh3(),
            t0=1000.0,
            t1=1001.0,
            dt0=dtmin,
            y0=start,
            # No step can meet this tolerance, so each is to be forced through at dtmin.
            stepsize_controller=diffrax.PIDController(rtol=1e-9, atol=1e-9, dtmin=dtmin),
            adjoint=diffrax.ForwardMode(),
            max_steps=None,
        )
        return solution.ys[-1]

    return jax.jacfwd(final)(jnp.array(1.0))
