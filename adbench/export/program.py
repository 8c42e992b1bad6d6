"""A variant as a program that checks itself, and fails where the case does."""

import ast
import math
import re
import sys
from collections.abc import Mapping
from typing import Any

import jinja2
from packaging.utils import canonicalize_name

from adbench import locations
from adbench.cases.code import parse_python, python_imports
from adbench.cases.values import flatten, shape_of
from adbench.comparison import allowance
from adbench.errors import HarnessError
from adbench.job import Job
from adbench.outcome import Outcome
from adbench.row import Row
from adbench.terminal import one_line

# What each package needs at the version that it was run with.
_COMPANIONS = {
    "jax": ["jaxlib", "ml-dtypes", "numpy", "opt-einsum", "scipy"],
    "equinox": ["jaxtyping", "typeguard", "typing-extensions", "wadler-lindig"],
}
_METADATA = re.compile(r"(?m)^# /// script$\n(?:^#(?: .*)?$\n)+?^# ///$\n*")
_FUTURE = re.compile(r"(?m)^from __future__ import .*\n+")
_JULIA_USING = re.compile(r"(?m)^\s*(?:using|import) +([^:#\n]+)")
_JULIA_STANDARD = """Base Core Dates Distributed InteractiveUtils Libdl LinearAlgebra Logging Pkg
Printf Random Serialization SparseArrays Statistics Test TOML""".split()  # noqa: SIM905


def pinned(job: Job, row: Row) -> str:
    """With a header that sets up the environment in which `row` was seen."""
    suffix, packages = job.code.path.suffix.lower(), job.environment.packages
    if suffix == ".py":
        names = {str(canonicalize_name(name)) for name in python_imports(job.source.text)}
        names -= sys.stdlib_module_names
        names = {"jax", *names, *job.variant.settings.needs.packages} & packages.keys()
        names |= {other for name in names for other in _COMPANIONS.get(name, ())}
        names |= {n for n in packages if job.variant.settings.needs.gpu and n.startswith("jax-")}
    else:
        listed = ",".join(_JULIA_USING.findall(job.source.text)).split(",")
        names = {re.split(r"[.\s;]", name.strip())[0] for name in listed} - {*_JULIA_STANDARD}
    pins = {name: packages[name.lower()] for name in sorted(names) if name.lower() in packages}
    header = _render(
        f"header{suffix}",
        case=job.case,
        variant=job.variant.name,
        row=row,
        environment=job.environment,
        pins=pins,
    )
    return f"{header}\n{standalone(job, stops=row['outcome'] == Outcome.TIMEOUT)}"


def standalone(job: Job, *, with_files: bool = True, stops: bool = False) -> str:
    """`with_files` also carries the case's variables and limits, which else are left to the job."""
    settings, suffix = job.variant.settings, job.code.path.suffix.lower()
    code, futures = job.source.text, ""
    if suffix == ".py":
        code, futures = _split_python(_METADATA.sub("", code), job.code.kind == "native")
    folder = job.case.path.parent
    files = {name: (folder / name).read_bytes() for name in job.code.companions if with_files}
    free_mappings = settings.limits.free_mappings if with_files else None
    gauges = locations.WORKER if suffix == ".py" else locations.JULIA_PACKAGE / "src"
    is_script = job.code.kind == "script"
    return _render(
        f"program{suffix}",
        code=code.strip("\n"),
        futures=futures,
        name=job.code.path.name,
        files=files,
        variables=settings.env if with_files else {},
        timeout=math.ceil(job.bounds.run_s) if stops else None,
        is_script=is_script,
        driven=not is_script or bool(settings.raises or settings.repetition or free_mappings),
        settings=settings,
        free_mappings=free_mappings,
        gauges=_FUTURE.sub("", (gauges / f"gauges{suffix}").read_text(encoding="utf-8"))
        if settings.repetition or free_mappings
        else "",
        **_right_answer(job),
    )


def _split_python(code: str, is_module: bool) -> tuple[str, str]:
    """The code, and its `__future__` imports, which must stay first in a file."""
    lines, futures = code.split("\n"), []
    for statement in reversed(parse_python(code).body):
        span = slice(statement.lineno - 1, statement.end_lineno)
        if isinstance(statement, ast.ImportFrom) and statement.module == "__future__":
            futures.append(ast.unparse(statement))
            del lines[span]
        elif is_module and ast.unparse(statement).startswith("if __name__ == '__main__':"):
            del lines[span]
    return re.sub(r'(?<=""")\n{3,}', "\n\n", "\n".join(lines), count=1), "\n".join(futures)


def _right_answer(job: Job) -> Mapping[str, Any]:
    settings, once = job.variant.settings, job.variant.once
    if once and not settings.raises:
        if isinstance(once.right, str):
            raise HarnessError(once.right)
        # An element that the reference cannot decide may be anything.
        slack = [
            None if doubt else x
            for x, doubt in zip(once.right.slack, once.right.doubts, strict=True)
        ]
        return {"right": once.right.values, "slack": slack, "shape": once.right.shape}
    if settings.expected is None:
        return {"right": None}
    right = flatten(settings.expected)
    slack = [allowance(x, settings.tolerance) for x in right]
    return {"right": right, "slack": slack, "shape": shape_of(settings.expected)}


def _python(value: object) -> str:
    match value:
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case list():
            return f"[{', '.join(map(_python, value))}]"
        case dict():
            return f"{{{', '.join(f'{key!r}: {_python(v)}' for key, v in value.items())}}}"
    return repr(value)


def _julia(value: object) -> str:
    match value:
        case None:
            return "nothing"
        case bool():
            return str(value).lower()
        case float() if not math.isfinite(value):
            return str(value).replace("inf", "Inf").replace("nan", "NaN")
        case str():
            return _julia_text(value.encode())
        case bytes():
            return _julia_text(value)
        case list() | tuple():
            return f"[{', '.join(map(_julia, value))}]"
        case dict():
            pairs = ", ".join(f"{_julia(key)} => {_julia(v)}" for key, v in value.items())
            return f"Dict{{String,Any}}({pairs})"
    return repr(value)


def _julia_text(data: bytes) -> str:
    escaped = re.sub(rb'["$\\]', rb"\\\g<0>", data).replace(b"\n", rb"\n")
    return '"' + re.sub(rb"[^ -~]", lambda byte: b"\\x%02x" % byte[0][0], escaped).decode() + '"'


def _render(template: str, **facts: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("adbench.export"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"python": _python, "julia": _julia, "line": one_line}
    return environment.get_template(f"{template}.jinja").render(facts)
