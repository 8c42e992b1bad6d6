import jax
import jax.numpy as jnp
import numpy as np


def ten_sines(row: jax.Array) -> jax.Array:
    like_row = jax.ShapeDtypeStruct(row.shape, row.dtype)
    return 10 * jax.pure_callback(np.sin, like_row, row)


def run(columns: int = 256, disable_jit: bool = False, ramp: bool = False) -> None:
    table = np.zeros((8, columns), np.float32)
    if ramp:
        table += np.linspace(0, 3, table.size, dtype=np.float32).reshape(table.shape)
    with jax.disable_jit(disable_jit):
        result = jax.lax.map(ten_sines, jnp.asarray(table))
    assert result.shape == table.shape
    np.testing.assert_allclose(result, 10 * np.sin(table), rtol=1e-5)
