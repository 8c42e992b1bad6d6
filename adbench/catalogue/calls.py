"""The library functions that Python or Julia source code uses, found without running it."""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress

from tree_sitter import Node

from adbench.syntax import parse_python, parse_tree, text_of

# What a case does with these only prepares its inputs, or checks its result.
_NOT_DIFFERENTIATED = {*sys.stdlib_module_names, "numpy", "scipy", "pytest"}
_PYTHON_OPERATORS = {ast.MatMult: "matmul", ast.Pow: "power"}
_JULIA_OPERATORS = {"\\": "solve", "^": "power", ".^": "power"}
_JULIA_CALLS = ("call_expression", "broadcast_call_expression")

# A function's last name, and the names of the calls whose arguments it is among.
Use = tuple[str, tuple[str, ...]]


def uses(text: str, suffix: str) -> list[Use]:
    """Text that cannot be parsed uses nothing."""
    with suppress(SyntaxError, ValueError, RecursionError):
        return _in_julia(text) if suffix.lower() == ".jl" else _in_python(text)
    return []


def _in_python(text: str) -> list[Use]:
    tree = parse_python(text)
    imported: dict[str, str] = {}
    own: set[str] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {a.asname or a.name.partition(".")[0]: a.name for a in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            own.add(node.name)
        elif isinstance(node, ast.arg):
            own.add(node.arg)
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            own.add(node.id if isinstance(node, ast.Name) else node.attr)

    def name_of(node: ast.AST, *, called: bool) -> str:
        root = node
        while isinstance(root, ast.Attribute):
            root = root.value
        last = node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
        if isinstance(root, ast.Name) and (path := imported.get(root.id)):
            package, _, inner = path.partition(".")
            name = inner.rpartition(".")[2] if root is node else last
            return "" if package in _NOT_DIFFERENTIATED else name
        return last if called and last not in own else ""

    def walk(node: ast.AST, around: tuple[str, ...], called: bool = False) -> Iterator[Use]:
        if isinstance(node, ast.Name | ast.Attribute):
            yield name_of(node, called=called), around
            while isinstance(node, ast.Attribute):
                node = node.value
        if isinstance(node, ast.BinOp):
            yield _PYTHON_OPERATORS.get(type(node.op), ""), around
        elif isinstance(node, ast.Subscript) and getattr(node.value, "attr", "") == "at":
            yield "scatter", around
        if isinstance(node, ast.Call):
            yield from walk(node.func, around, called=True)
            for argument in [*node.args, *node.keywords]:
                yield from walk(argument, (*around, name_of(node.func, called=True)))
        elif not isinstance(node, ast.arg):
            for child in ast.iter_child_nodes(node):
                if child is not getattr(node, "returns", None):
                    yield from walk(child, around)

    return [use for use in walk(tree, ()) if use[0]]


def _in_julia(text: str) -> list[Use]:
    own: set[str] = set()

    def walk(node: Node, around: tuple[str, ...]) -> Iterator[Use]:
        children = node.named_children
        if children and node.type in ("signature", "assignment"):
            # `f(x)[1] = y` calls `f`, where `f(x) = y` defines it.
            if children[0].type != "index_expression":
                own.update(_identifiers(children[0]))
                children = children[1:]
        elif children and node.type in _JULIA_CALLS:
            if children[0].type in ("identifier", "field_expression"):
                name = text_of(children[0]).rpartition(".")[2]
                yield name, around
                around = (*around, name)
        elif node.type == "operator":
            yield _JULIA_OPERATORS.get(text_of(node), ""), around
        elif node.type == "macro_identifier":
            yield text_of(node).removeprefix("@"), around
        for child in children:
            yield from walk(child, around)

    found = list(walk(parse_tree(text, ".jl"), ()))
    return [use for use in found if use[0] and use[0] not in own]


def _identifiers(node: Node) -> Iterator[str]:
    if node.type == "identifier":
        yield text_of(node)
    for child in node.named_children:
        yield from _identifiers(child)
