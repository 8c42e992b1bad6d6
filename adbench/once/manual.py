"""`python -m adbench.once.manual > docs/functions.md` writes the manual's function table."""

from adbench.once.builder import signature
from adbench.once.functions import FUNCTIONS
from adbench.once.lowering import Lacking, function_body
from adbench.once.parser import parse
from adbench.once.text import settle_names

_HEADING = """\
# Functions of the written-once language

Made from the function table by `python -m adbench.once.manual`. The code shown is what a call
on small arrays becomes. On Enzyme, a function is `skipped` where Julia has none, or where the
project lacks the package named.

| Written | JAX | Julia | Julia package |
|---|---|---|---|
"""

_EXAMPLES = {
    "BitAnd": "(a > 0) & (b > 0)",
    "BitOr": "(a > 0) | (b > 0)",
    "Invert": "~(a > 0)",
    "Index": "a[0, 1:3]",
    "Set": "a.at[0].set(0)",
    "AddAt": "a.at[0].add(1)",
    "where": "where(a > 0, b, c)",
    "ldexp": "ldexp(a, 3)",
    "zeros": "zeros((2, 3))",
    "ones": "ones((2, 3))",
    "eye": "eye(3)",
    "reshape": "reshape(a, -1)",
    "concatenate": "concatenate([a, b])",
    "stack": "stack([u, v])",
    "tridiagonal_solve": "tridiagonal_solve(u, v, w, a)",
}
_SHAPES = dict.fromkeys("abc", (3, 3)) | dict.fromkeys("uvw", (3,))


def function_table() -> str:
    lines = []
    for name, entry in FUNCTIONS.items():
        call = f"{name}({', '.join('abc'[: len(entry.operands)])})"
        program = parse(_EXAMPLES.get(name) or entry.syntax or call, _SHAPES)
        cells = [f"`{signature(name)}`"]
        for lowering in (lambda e: e.jax), (lambda e: e.julia):
            try:
                cells.append(
                    f"`{settle_names(function_body(program, lowering, repr)[1].code, [])}`"
                )
            except Lacking:
                cells.append("none")
        lines.append(" | ".join(cell.replace("|", r"\|") for cell in [*cells, entry.package]))
    return _HEADING + "".join(f"| {line} |\n" for line in lines)


if __name__ == "__main__":
    print(function_table(), end="")
