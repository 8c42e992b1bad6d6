"""Other names for the language's functions, and what to write for those that it lacks."""

import difflib
from collections.abc import Mapping, Sequence

from adbench.language.builder import Builder, Value
from adbench.language.operations import OPERATIONS
from adbench.language.program import Refusal

ALIASES = {
    **{f"a{name}": f"arc{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    "absolute": "abs",
    "amax": "max",
    "amin": "min",
    "asarray": "array",
    "expit": "sigmoid",
    "fabs": "abs",
    "flatten": "ravel",
    "hard_swish": "hard_silu",
    "lgamma": "gammaln",
    "mod": "remainder",
    "pow": "power",
    "remat": "checkpoint",
    "rint": "round",
    "swish": "silu",
}
# NumPy's function for each operator.
OPERATOR_CALLS = {
    entry.called: key
    for key, entry in reversed(OPERATIONS.items())
    if entry.called and "[" not in entry.syntax
}
# Each with its parameters.
SHORTHANDS = dict.fromkeys(["array", "len", "zeros_like", "ones_like"], "a") | {"full": "shape, a"}
FUNCTIONS = [*(key for key in OPERATIONS if key.islower()), *OPERATOR_CALLS, *SHORTHANDS]

_INSTEAD = {
    name: advice
    for names, advice in {
        "fori_loop map": "use `for i in range(n)`, or scan",
        "switch select piecewise": "use where, or cond",
        "associative_scan": "use scan, or cumsum",
        "grad jvp vjp jacfwd jacrev hessian jit vmap": "name it in `transform`",
        "eigh eig eigvals": "eigvalsh gives the eigenvalues of a symmetric matrix",
        "svd": "svdvals gives the singular values",
        "qr": "qr_r gives R",
        "lstsq": "write pinv(a) @ b",
        "cho_solve lu_solve": "use solve, or solve_triangular",
        "hstack vstack append": "use concatenate",
        "split dynamic_slice": "use slices, or take",
        "conv_general_dilated conv1d conv2d": "use conv",
        "reduce_window": "use max_pool or avg_pool",
        "top_k": "use sort and a slice",
        "float astype": "every number has the computation's `dtype`, and infinity is inf",
        "normal uniform rand randn": "give a seeded input, as in x = { shape = [3], seed = 1 }",
        "fft ifft rfft irfft real imag conj angle": "numbers are real, so write a script",
        "custom_jvp custom_vjp": "write a script for the one framework",
    }.items()
    for name in names.split()
}


def function_named(name: str) -> str:
    """The language's own name for it. Raises `Refusal` if there is none."""
    name = ALIASES.get(name, name)
    if name in FUNCTIONS:
        return name
    if name in _INSTEAD:
        raise Refusal(f"`{name}` is not supported; {_INSTEAD[name]}")
    close = difflib.get_close_matches(name, FUNCTIONS, n=1, cutoff=0.8)
    advice = "write it with those in docs/functions.md, or write a script"
    raise Refusal(
        f"there is no function `{name}`; {f'did you mean {close[0]!r}?' if close else advice}"
    )


def shorthand(
    build: Builder, name: str, arguments: Sequence[Value], keywords: Mapping[str, Value]
) -> Value:
    if keywords or len(arguments) != len(SHORTHANDS[name].split()):
        raise Refusal(f"these arguments do not fit {name}({SHORTHANDS[name]})")
    array = build.numbers(arguments[-1])
    match name:
        case "array":
            return array
        case "full":
            return build.call("broadcast_to", [array, arguments[0]], {})
        case "len" if not array.shape:
            raise Refusal("a single number has no length")
        case "len":
            return array.shape[0]
    return build.call(name.removesuffix("_like"), [array.shape], {})
