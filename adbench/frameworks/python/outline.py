"""Tell what each top-level statement of a Python script is for."""

import ast
import re

from adbench.frameworks.language import Statement

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
# Calls such as `config.update(...)` and `np.random.seed(0)`, which check nothing.
_SETTING = re.compile(r"config|seed|environ|warnings|logging|sys\.path|\b(set_|enable_)", re.I)


def statement(node: ast.stmt) -> Statement:
    inside = list(ast.walk(node))
    mentions = {part.id for part in inside if isinstance(part, ast.Name)}
    if isinstance(node, _FUNCTIONS):
        is_fixture = any("fixture" in ast.unparse(one) for one in node.decorator_list)
        if is_fixture or not node.name.startswith("test"):
            return Statement("function", node.name, mentions)
        has_arguments = len(node.args.args) > len(node.args.defaults)
        return Statement("fixture_test" if has_arguments else "test", node.name, mentions)
    if isinstance(node, ast.ClassDef):
        methods = [part.name for part in node.body if isinstance(part, _FUNCTIONS)]
        is_suite = node.name.startswith("Test") or any("Test" in ast.unparse(b) for b in node.bases)
        if is_suite and any(name.startswith(("test", "runTest")) for name in methods):
            return Statement("test", node.name, mentions)
        return Statement("function" if methods else "type", node.name, mentions)
    if _is_misspelt_main_guard(node):
        return Statement("setup", "", ())
    if any(map(_is_work, inside)):
        return Statement("work", "", mentions)
    has_call = any(isinstance(part, ast.Call) and not _is_setting(part) for part in inside)
    return Statement("value" if has_call else "setup", "", mentions)


def _is_work(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant) and not _is_setting(node.value)
    return isinstance(node, ast.Assert | ast.Raise | ast.While | ast.For)


def _is_setting(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and bool(_SETTING.search(ast.unparse(node.func)))


def _is_misspelt_main_guard(node: ast.stmt) -> bool:
    match node:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant(name)]), _, []):
            return name != "__main__"
    return False
