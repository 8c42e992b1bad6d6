"""The JAX code for each operation of the written-once language."""

from adbench.frameworks.lowering import Lowering, template
from adbench.frameworks.python.lowerings import SYNTAX, along_axis, call, joining, reduction
from adbench.language.unparse import with_syntax

_AS_IN_NUMPY = """exp expm1 log log1p log2 log10 sqrt square sin cos tan arcsin arccos arctan sinh
cosh tanh arcsinh arccosh arctanh sinc arctan2 hypot logaddexp i0 abs sign maximum minimum clip
where diag dot trace"""
_REDUCTIONS = ("sum", "prod", "mean", "var", "std", "max", "min")

LOWERINGS: dict[str, Lowering] = {
    **SYNTAX,
    "Invert": call("jnp.logical_not"),
    "Set": with_syntax,
    "AddAt": with_syntax,
    **{name: call(f"jnp.{name}") for name in _AS_IN_NUMPY.split()},
    **{name: call(f"jax.nn.{name}") for name in ("sigmoid", "softplus", "relu")},
    **{name: call(f"jax.lax.{name}") for name in ("digamma", "stop_gradient")},
    "betainc": call("jax.scipy.special.betainc"),
    "ldexp": lambda x, node: f"jnp.ldexp({x[0]}, {node.options['n']})",
    **{name: reduction(f"jnp.{name}") for name in _REDUCTIONS},
    "norm": reduction("jnp.linalg.norm"),
    "logsumexp": reduction("jax.nn.logsumexp"),
    "weighted_logsumexp": reduction("jax.nn.logsumexp"),
    **{name: along_axis(f"jnp.{name}") for name in ("cumsum", "cumprod", "sort")},
    **{name: along_axis(f"jax.nn.{name}") for name in ("softmax", "log_softmax")},
    "zeros": lambda _, node: f"jnp.zeros({node.shape})",
    "ones": lambda _, node: f"jnp.ones({node.shape})",
    "eye": lambda _, node: f"jnp.eye({node.shape[0]})",
    "reshape": lambda x, node: f"jnp.reshape({x[0]}, {node.shape})",
    "transpose": lambda x, node: f"jnp.transpose({x[0]}, {node.options['axes']})",
    "concatenate": joining("jnp.concatenate"),
    "stack": joining("jnp.stack"),
    **{name: call(f"jnp.linalg.{name}") for name in ("det", "inv", "solve")},
    "cholesky": template("jnp.linalg.cholesky(mirror_lower({}))"),
    "qr_r": template("jnp.linalg.qr({})[1]"),
    "eigvalsh": template("jnp.linalg.eigvalsh(mirror_lower({}))"),
    "svdvals": template("jnp.linalg.svd({})[1]"),
    "sqrtm": template("jax.scipy.linalg.sqrtm({}).real"),
    "tridiagonal_solve": call("jax.lax.linalg.tridiagonal_solve"),
}
