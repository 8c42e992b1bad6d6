"""Building blocks for the lowerings of a framework whose functions follow NumPy's."""

import keyword
import re
import textwrap
from collections.abc import Sequence

from adbench.frameworks.lowering import Lowering, Source, bodies
from adbench.language.operations import OPERATIONS, OPERATORS
from adbench.language.plan import Floats
from adbench.language.program import Node
from adbench.language.text import Text, commas, settle_names, tuple_of
from adbench.language.unparse import with_syntax

# The operations that Python's own operators and subscripts express. `~` is not among them,
# because on a Python bool it is arithmetic.
SYNTAX: dict[str, Lowering] = dict.fromkeys(
    [*OPERATORS.keys() - {"Invert"}, "WholePow", "MatMult", "Index"], with_syntax
)


def _scan(operands: Sequence[Text], node: Node) -> str:
    carried, steps = node.options["carried"], node.options["steps"]
    carry, xs = tuple_of(operands[:carried]), tuple_of(operands[carried:])
    return f"scan({commas(bodies(node))}, {carry}, {xs}, {steps})"


# These call helpers, which each framework defines.
LOOPS: dict[str, Lowering] = {
    "scan": _scan,
    "while_loop": lambda x, node: (
        f"bounded_while({commas(bodies(node))}, {tuple_of(x)}, {node.options['steps']})"
    ),
}


def number(value: object) -> str:
    """Or nested lists of them."""
    return re.sub(r"\binf\b", 'float("inf")', repr(value))


def call(function: str, **renamed: str) -> Lowering:
    """The options follow by keyword, under their own names unless `renamed`."""

    def lower(operands: Sequence[Text], node: Node) -> str:
        entry = OPERATIONS[node.op]
        names = [name for name in entry.options if name != "*"]
        first = [number(node.options[name]) for name in names[: entry.leading]]
        named = [
            f"{renamed.get(name, name)}={number(node.options[name])}"
            for name in names[entry.leading :]
            if name in renamed or node.options[name] != entry.options[name]
        ]
        return f"{function}({commas([*first, *operands, *named])})"

    return lower


def filled(code: str) -> Lowering:
    """`code` has each operand's number, each option's name, or `shape`, in braces."""
    return lambda operands, node: code.format(*operands, **{**node.options, "shape": node.shape})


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
    text = number(array.tolist())
    if len(text) <= 70:
        return text
    return "\n" + textwrap.fill(
        text, 96, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False
    )


def module(blocks: Sequence[str]) -> Source:
    """A Python file made of these top-level blocks."""
    return Source(settle_names("\n\n\n".join(blocks) + "\n", keyword.kwlist))
