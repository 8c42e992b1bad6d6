"""A real JAX with faults planted in its derivative rules. The benchmark uses this too."""

import sysconfig
import venv
from pathlib import Path

_PLANTER = """
import ctypes
import jax, jax.numpy as jnp
from jax.interpreters import ad

def plant(primitive, where):
    if where == "value":
        right = getattr(jnp, primitive.name)
        return setattr(jnp, primitive.name, lambda x: 1.01 * right(x))
    rule = ad.primitive_jvps[primitive]

    def faulty(primals, tangents, **options):
        value, tangent = rule(primals, tangents, **options)
        x = primals[0]
        if where == "second order":
            # Exactly 1, with a slope.
            return value, tangent * (1 + 0.01 * (x - jax.lax.stop_gradient(x)))
        if where == "segfault":
            ctypes.string_at(0)
        return value, tangent * jnp.where(eval(where), 1.01, 1).astype(value.dtype)

    ad.primitive_jvps[primitive] = faulty
    # Reverse mode would take a primitive's own linearisation, where it has one.
    getattr(jax._src.interpreters.ad, "primitive_linearizations", {}).pop(primitive, None)
"""


def planted_jax(folder, faults):
    """`faults` has, for each primitive, "segfault", "second order", "value", or where it is 1% off.

    That is a condition on the first operand `x`, and the primitive's `options`.
    """
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    calls = [f"plant(jax.lax.{name}_p, {where!r})" for name, where in faults.items()]
    (site / "planted.py").write_text("\n".join([_PLANTER, *calls]))
    (site / "planted.pth").write_text(f"{sysconfig.get_path('purelib')}\nimport planted\n")
    return folder
