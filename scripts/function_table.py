"""`python scripts/function_table.py > docs/functions.md` writes the manual's list of functions."""

import importlib

from adbench.frameworks.lowering import Unsupported, function_body
from adbench.frameworks.registry import frameworks
from adbench.language.builder import signature
from adbench.language.examples import examples_of
from adbench.language.operations import OPERATIONS
from adbench.language.parser import parse
from adbench.language.program import Program
from adbench.language.text import settle_names

_HEADING = """\
# Functions of the written-once language

Made by `python scripts/function_table.py`. Each row shows what one example becomes. "By its
definition" means that the framework has no such function, so adbench writes it with others.
A job is `skipped` where the table has "none", or if a Julia project lacks the package that has
the function: LogExpFunctions or SpecialFunctions.
Enzyme-JAX has JAX's code, and no `stop_gradient`.

"""


def _cell(name: str, program: Program, lowerings: dict) -> str:
    try:
        lines, result = function_body(program, lowerings, repr)
    except Unsupported:
        return "none"
    if name not in lowerings:
        return "by its definition"
    is_control = any(node.bodies for node in program.nodes())
    return f"`{settle_names(lines[-1].partition(' = ')[2] if is_control else result.code, [])}`"


def function_table() -> str:
    tables = {
        name: importlib.import_module(f"{type(framework).__module__}.lowerings").LOWERINGS
        for name, framework in frameworks().items()
        if name != "enzyme-jax"
    }
    lines = [["Written", "Example", *tables], ["---"] * (len(tables) + 2)]
    for name in OPERATIONS:
        example = examples_of(name)[0]
        program = parse(example.function, example.shapes)
        cells = [f"`{signature(name)}`", f"`{example.function}`"]
        cells += [_cell(name, program, table) for table in tables.values()]
        lines.append([cell.replace("|", r"\|") for cell in cells])
    return _HEADING + "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    print(function_table(), end="")
