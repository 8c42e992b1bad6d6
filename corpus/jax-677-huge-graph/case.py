"""A random probabilistic circuit, traced into one graph or into layers of it."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

LEAVES = 2 * 784  # each feature, and its complement
PAIRS = 3
REACH = 400  # a gate draws on this many rows before its own


def evaluate(gates: list[tuple[int, np.ndarray]], table: jax.Array) -> jax.Array:
    for row, pairs in gates:
        table = table.at[row].set(table[pairs].prod(axis=1).sum(axis=0))
    return table


def run(gates: int, batch: int = 64, gates_per_jit: int = 0) -> None:
    random = np.random.default_rng(677)
    rows = range(LEAVES, LEAVES + gates)
    circuit = [(row, random.integers(row - REACH, row, (PAIRS, 2))) for row in rows]
    features = random.random((LEAVES // 2, batch))
    # Under 1 / PAIRS, no gate can exceed its inputs, so a deep circuit does not overflow.
    want = np.concatenate([features / PAIRS, (1 - features) / PAIRS, np.zeros((gates, batch))])

    table, stride = jnp.asarray(want, jnp.float32), gates_per_jit or gates
    for start in range(0, gates, stride):
        table = jax.jit(partial(evaluate, circuit[start : start + stride]))(table)

    for row, pairs in circuit:
        want[row] = want[pairs].prod(axis=1).sum(axis=0)
    np.testing.assert_allclose(table, want, rtol=1e-3, atol=1e-30)
