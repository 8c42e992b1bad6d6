"""Building blocks for the lowerings of a framework whose functions follow NumPy's."""

import keyword
import textwrap
from collections.abc import Sequence

from adbench.frameworks.lowering import Lowering, Source
from adbench.language.operations import OPERATORS
from adbench.language.plan import Floats
from adbench.language.program import Node
from adbench.language.text import Text, commas, settle_names
from adbench.language.unparse import with_syntax

# The operations that Python's own operators and subscripts express. `~` is not among them,
# because on a Python bool it is arithmetic.
SYNTAX: dict[str, Lowering] = dict.fromkeys(
    [*OPERATORS.keys() - {"Invert"}, "WholePow", "MatMult", "Index"], with_syntax
)


def call(function: str) -> Lowering:
    return lambda operands, _: f"{function}({commas(operands)})"


def reduction(function: str) -> Lowering:
    """A second operand is passed as the weights `b`, as SciPy's logsumexp takes them."""

    def lower(operands: Sequence[Text], node: Node) -> str:
        axes, named = node.options["axis"], [f"b={weights}" for weights in operands[1:]]
        if len(axes) < operands[0].rank:
            named.append(f"axis={axes[0] if len(axes) == 1 else axes}")
        named += [f"{k}={node.options[k]}" for k in ("ddof", "keepdims") if node.options.get(k)]
        return f"{function}({commas([operands[0], *named])})"

    return lower


def along_axis(function: str) -> Lowering:
    def lower(operands: Sequence[Text], node: Node) -> str:
        axis = "" if node.rank == 1 else f", axis={node.options['axis']}"
        return f"{function}({operands[0]}{axis})"

    return lower


def joining(function: str) -> Lowering:
    def lower(operands: Sequence[Text], node: Node) -> str:
        axis = node.options["axis"]
        return f"{function}([{commas(operands)}]{f', axis={axis}' if axis else ''})"

    return lower


def numbers(array: Floats) -> str:
    """Nested lists. A float32 is written as the double that equals it, and so is rounded once."""
    text = repr(array.tolist())
    if len(text) <= 70:
        return text
    return "\n" + textwrap.fill(
        text, 96, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
    )


def module(blocks: Sequence[str]) -> Source:
    """A Python file made of these top-level blocks."""
    return Source(settle_names("\n\n\n".join(blocks) + "\n", keyword.kwlist))
