"""The code for each operation of the written-once language. It is JAX's, with one exception."""

from adbench.frameworks.jax.lowerings import LOWERINGS as _JAX
from adbench.frameworks.lowering import Lowering

# `stop_gradient` leaves no trace in StableHLO, so Enzyme would differentiate through it.
LOWERINGS: dict[str, Lowering] = {op: code for op, code in _JAX.items() if op != "stop_gradient"}
