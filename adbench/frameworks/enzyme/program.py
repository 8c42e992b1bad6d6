"""Write a plan as a Julia program that calls Enzyme."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import SupportsFloat

import numpy as np

from adbench.frameworks.enzyme.lowerings import LOWERINGS, PACKAGES
from adbench.frameworks.enzyme.moves import RESHAPES
from adbench.frameworks.enzyme.transforms import Writer
from adbench.frameworks.julia import arrays
from adbench.frameworks.lowering import Source, Unsupported, function_body, indented
from adbench.language.plan import Floats, Plan
from adbench.language.text import case_name, commas, settle_names

_KEYWORDS = """abstract baremodule begin break catch ccall const continue do else elseif end export
false finally for function global if import in include isa let local macro module mutable outer
primitive public quote return struct true try type using where while Base Core Main eval""".split()  # noqa: SIM905

_STANDARD_LIBRARY = {
    "LinearAlgebra": r"\b(dot|norm|det|inv|tr|diagm?|cholesky|qr|eigvals|svdvals)\("
    r"|\b(tril|triu|kron|cross|pinv|opnorm|logabsdet)\(|(Tridiagonal|Triangular)\(|\(I,",
    "Statistics": r"\b(mean|var|std|median|cov|cor)\(",
}

_RUN = """\
function {entry}({parameters})
    try
        return {function}(identity, {arguments})
    catch failure
        # As this error advises, where constant and varying arrays are mixed.
        failure isa Enzyme.Compiler.EnzymeRuntimeActivityError || rethrow()
        # Enzyme compiles every call that Julia can infer, even one that is never made.
        return Base.invokelatest({function}, set_runtime_activity, {arguments})
    end
end"""
_FROM_LISTS = """\
from_lists(number::Real) = T(number)
from_lists(lists) = stack(map(from_lists, lists); dims = 1)
run(given) = run_on(map(from_lists, Tuple(given))...)"""


def to_enzyme(plan: Plan) -> Source:
    if plan.dtype == "bfloat16":
        raise Unsupported(plan.dtype)

    def array(values: Floats) -> str:
        return _array(values, plan.dtype)

    names = commas(map(case_name, plan.inputs))
    lines, result = function_body(
        plan.program, LOWERINGS, lambda x: _number(x, plan.dtype), _function
    )
    # With runtime activity, the shadow of a constant array is that array, and not zeros.
    returned = f"copy({result})" if result.shape and _may_alias(plan) else result
    body = "\n".join(_function("f", [names], [*lines, f"return {returned}"]))
    helpers = [code for name, code in arrays.HELPERS.items() if f"{name}(" in body]

    writer = Writer(plan, array)
    plain = writer.apply(plan.untransformed().layers, "plain_")
    top = writer.apply(plan.layers, "")
    if top.differentiates and "stop_gradient(" in body:
        helpers.append("Enzyme.EnzymeRules.inactive(::typeof(stop_gradient), _) = nothing")
    words = set(re.findall(r"(\w+)(?:\.?\(|, )", body))
    packages = [name for name, functions in PACKAGES.items() if words & set(functions.split())]
    packages = (["Enzyme"] if top.differentiates else []) + packages
    used = packages + [name for name, calls in _STANDARD_LIBRARY.items() if re.search(calls, body)]
    entry, given = ("run_on", names) if plan.is_reusable else ("run", "")
    run = f"{entry}({given}) = {top.name}({names})"
    if top.differentiates:
        run = _RUN.format(entry=entry, parameters=given, function=top.name, arguments=names)
    inputs = "\n".join(f"const {case_name(name)} = {array(x)}" for name, x in plan.inputs.items())
    blocks = [
        "\n".join(f"using {package}" for package in used),
        f"const T = {plan.dtype.capitalize()}",
        *helpers,
        body,
        *writer.blocks,
        *([_FROM_LISTS] if plan.is_reusable else [inputs, f"plain() = {plain.name}({names})"]),
        run,
    ]
    text = "\n\n".join(filter(None, blocks)) + "\n"
    return Source(settle_names(text, _KEYWORDS), tuple(packages))


def _function(name: str, parameters: Sequence[str], body: Sequence[str]) -> list[str]:
    return [f"function {name}({commas(parameters)})", *indented(body), "end"]


def _may_alias(plan: Plan) -> bool:
    result = plan.program.result
    same = ("name", "transpose", "swapaxes", "moveaxis", "stop_gradient", *RESHAPES)
    return result.op in same or result.definition is not None


def _number(value: SupportsFloat, dtype: str) -> str:
    """The shortest text that Julia reads back as the same bits, and of the same type."""
    if dtype == "float16" or math.isinf(value):
        return f"T({str(float(value)).replace('inf', 'Inf')})"
    if dtype == "float64":
        return repr(float(value))
    text = str(np.float32(float(value)))
    return text.replace("e", "f") if "e" in text else text + "f0"


def _array(values: Floats, dtype: str) -> str:
    if not values.shape:
        return _number(float(values), dtype)
    by_columns = values.ravel(order="F")
    if values.size > 500:
        # Julia is slow to compile a long literal.
        words = textwrap.fill(" ".join(map(str, by_columns)), 96, break_on_hyphens=False)
        flat = f'parse.(T, split("""\n{words}"""))'
    elif values.ndim == 2 and values.shape[1] > 1:
        return "[" + "; ".join(" ".join(_number(x, dtype) for x in row) for row in values) + "]"
    else:
        flat = f"[{commas(_number(x, dtype) for x in by_columns)}]"
    return flat if values.ndim == 1 else f"reshape({flat}, {commas(values.shape)})"
