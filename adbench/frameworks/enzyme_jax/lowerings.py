"""The code for each operation of the written-once language. It is JAX's, with one exception."""

from adbench.frameworks.jax import lowerings as jax
from adbench.frameworks.lowering import Lowering


def lowerings_in(dtype: str) -> dict[str, Lowering]:
    # `stop_gradient` leaves no trace in StableHLO, so Enzyme would differentiate through it.
    return {op: code for op, code in jax.lowerings_in(dtype).items() if op != "stop_gradient"}


LOWERINGS = lowerings_in("float64")
