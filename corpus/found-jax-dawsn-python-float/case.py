import jax
import numpy as np
from jax import Array
from jax.scipy import special


def run(typed: bool = False) -> Array:
    return jax.grad(special.dawsn)(np.float32(1.0) if typed else 1.0)
