"""Write a plan as a JAX program."""

from adbench.frameworks.jax.lowerings import LOWERINGS
from adbench.frameworks.lowering import Source, function_body, indented
from adbench.frameworks.python.lowerings import module, numbers
from adbench.language.plan import Floats, Layer, Plan
from adbench.language.text import case_name, commas, tuple_of
from adbench.language.unparse import plain_call

_MIRROR = '''\
def mirror_lower(matrix):
    """NumPy's cholesky reads only the lower triangle, where JAX's averages the two."""
    return jnp.tril(matrix) + jnp.tril(matrix, -1).T'''


def to_jax(plan: Plan) -> Source:
    names, wrt = [case_name(name) for name in plan.inputs], [case_name(name) for name in plan.wrt]
    lines, result = function_body(plan.program, LOWERINGS, repr)
    wide = plan.dtype == "float64"
    blocks = [
        f'import jax\nimport jax.numpy as jnp\n\njax.config.update("jax_enable_x64", {wide})',
        *([_MIRROR] if "mirror_lower(" in "".join([*lines, result.code]) else []),
        "\n".join([f"def f({commas(names)}):", *indented([*lines, f"return {result}"])]),
        "\n".join(f"{case_name(n)} = {_array(x, plan.dtype)}" for n, x in plan.inputs.items()),
    ]
    # The other inputs stay arguments, so that a jit does not fold them in as constants.
    function = "f"
    setup: list[str] = []
    for number, layer in enumerate(plan.layers, 1):
        function = _transform(function, layer, number, names, wrt, plan.dtype, setup)
    call = f"{function}({commas(names)})"
    call = f"jax.tree_util.tree_leaves({call})" if len(plan.parts) > 1 else call
    for name, body in (
        ("plain", [f"return {plain_call(plan)}"]),
        ("run", [*setup, f"return {call}"]),
    ):
        blocks.append("\n".join([f"def {name}():", *indented(body)]))
    return module(blocks)


def _transform(
    below: str,
    layer: Layer,
    number: int,
    names: list[str],
    wrt: list[str],
    dtype: str,
    setup: list[str],
) -> str:
    """The transformed function's code. What it needs defined first is added to `setup`."""
    places = [names.index(name) for name in wrt]
    if layer.transform == "jit":
        return f"jax.jit({below})"
    if layer.transform == "vmap":
        axes = tuple_of(0 if name in wrt else None for name in names)
        return (
            f"jax.vmap({below})" if len(wrt) == len(names) else f"jax.vmap({below}, in_axes={axes})"
        )
    if layer.transform not in ("jvp", "vjp"):
        which = (
            "" if places == [0] else f", argnums={places[0] if len(wrt) == 1 else tuple(places)}"
        )
        return f"jax.{layer.transform}({below}{which})"

    partial = below if wrt == names else f"lambda {commas(wrt)}: {below}({commas(names)})"
    directions = [_array(direction, dtype) for direction in layer.directions]
    if layer.transform == "jvp":
        body = [
            f"tangents = {tuple_of(directions)}",
            f"return jax.jvp({partial}, {tuple_of(wrt)}, tangents)[1]",
        ]
    else:
        cotangent = directions[0]
        if len(directions) > 1:
            cotangent = f"jax.tree_util.tree_structure(value).unflatten([{commas(directions)}])"
        body = [
            f"value, pull_back = jax.vjp({partial}, {commas(wrt)})",
            f"return pull_back({cotangent}){'[0]' * (len(wrt) == 1)}",
        ]
    name = f"{layer.transform}_{number}"
    setup += [f"def {name}({commas(names)}):", *indented(body)]
    return name


def _array(array: Floats, dtype: str) -> str:
    return f"jnp.array({numbers(array)}, jnp.{dtype})"
