"""`python scripts/function_table.py > docs/functions.md` writes the manual's list of functions."""

import importlib

from adbench.frameworks.lowering import Unsupported, function_body
from adbench.frameworks.registry import frameworks
from adbench.language.builder import signature
from adbench.language.operations import OPERATIONS
from adbench.language.parser import parse
from adbench.language.text import settle_names

_HEADING = """\
# Functions of the written-once language

Made by `python scripts/function_table.py`. The code shown is what a call on small arrays becomes.
A job is `skipped` if its framework has no such function, or if a Julia project lacks the package
that has it: LogExpFunctions or SpecialFunctions.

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
    tables = {
        name: importlib.import_module(f"{type(framework).__module__}.lowerings").LOWERINGS
        for name, framework in frameworks().items()
    }
    lines = [["Written", *tables], ["---"] * (len(tables) + 1)]
    for name, entry in OPERATIONS.items():
        call = f"{name}({', '.join('abc'[: len(entry.operands)])})"
        program = parse(_EXAMPLES.get(name) or entry.syntax or call, _SHAPES)
        cells = [f"`{signature(name)}`"]
        for table in tables.values():
            try:
                cells.append(f"`{settle_names(function_body(program, table, repr)[1].code, [])}`")
            except Unsupported:
                cells.append("none")
        lines.append([cell.replace("|", r"\|") for cell in cells])
    return _HEADING + "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    print(function_table(), end="")
