"""Check, without running it, that a case's code would really be run."""

import ast
import re
import threading
import warnings
from collections.abc import Collection
from functools import lru_cache

from adbench.cases.case import Code
from adbench.errors import UsageError
from adbench.tomlfile import suggest

_PARSING = threading.Lock()
_JULIA_RUN = re.compile(r"^(?:(?:@\w+ +)*function +run\b|run\(.*\) *=(?!=)|const +run *=)", re.M)


def check_code(code: Code) -> None:
    if not code.text.strip():
        raise UsageError(f"{code.path}: the file is empty; put the computation in it")
    if code.path.suffix.lower() == ".py":
        tree = _parse(code)
        defined = _python_run(tree) is not None
        called = code.kind == "script" and any(
            isinstance(node, ast.Name) and node.id == "run" for node in ast.walk(tree)
        )
    else:
        defined = _JULIA_RUN.search(code.text) is not None
        called = len(re.findall(r"\brun\b", re.sub(r"(?m)^\s*#.*", "", code.text))) > 1
    if code.kind == "native" and not defined:
        raise UsageError(
            f"{code.path}: defines no function `run`; define it or, for a plain script, "
            f'add script = "{code.path.name}" to the case file'
        )
    if code.kind == "script" and defined and not called:
        raise UsageError(
            f"{code.path}: defines `run` but never calls it, so as a script it would test "
            "nothing; call it, or make it the case.py or case.jl of a case folder"
        )


def parameter_fault(code: Code, given: Collection[str]) -> str | None:
    """Why `run` cannot be called with these keywords. Julia's worker checks its own."""
    run = _python_run(_parse(code)) if code.path.suffix.lower() == ".py" else None
    if run is None or run.decorator_list:
        return None
    takes = run.args
    names = [argument.arg for argument in takes.args + takes.kwonlyargs]
    for name in given:
        if name not in names and not takes.kwarg:
            remedy = suggest(name, names) if names else "add it to the definition"
            return f"`run` in {code.path.name} takes no {name!r}; {remedy}"
    required = takes.args[: len(takes.args) - len(takes.defaults)]
    required += [a for a, d in zip(takes.kwonlyargs, takes.kw_defaults, strict=True) if d is None]
    for argument in required:
        if argument.arg not in given:
            return f"`run` in {code.path.name} needs {argument.arg!r}; give it a value here"
    return None


@lru_cache(8)
def parse_python(text: str) -> ast.Module:
    # Neither the filter on warnings nor Python 3.11's parser is safe across threads.
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


def python_imports(text: str) -> set[str]:
    """The top-level packages that it imports, anywhere in it."""
    nodes = list(ast.walk(parse_python(text)))
    modules = [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
    modules += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    return {module.partition(".")[0] for module in modules}


def _parse(code: Code) -> ast.Module:
    try:
        return parse_python(code.text)
    except SyntaxError as error:
        raise UsageError(f"{code.path}: line {error.lineno or 1}: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise UsageError(f"{code.path}: not Python that can be parsed: {error}") from None


def _python_run(tree: ast.Module) -> ast.FunctionDef | None:
    found = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "run"]
    return found[-1] if found else None
