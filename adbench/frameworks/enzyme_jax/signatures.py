"""What Enzyme-JAX adds to JAX's rules for signatures."""

from dataclasses import replace

from adbench.frameworks.jax.signatures import RULES as _JAX

RULES = replace(
    _JAX,
    preambles=["Failed to parse pipeline", "Pipeline failed:"],
)
