"""Julia as a language for cases: reading its code and stack traces, and writing it."""

import math
import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from adbench import locations
from adbench.frameworks.language import Language, SignatureRules
from adbench.syntax import parse_tree, text_of

_CRASH = re.compile(r"^\[\d+\] signal \(?\d+.*\n", re.M)
_FRAME = re.compile(r"^(?P<function>\S.*?) at (?P<file>\S.*?)(?::-?\d+| \(unknown).*$", re.M)
# `include("a.jl")`, or `include(joinpath(@__DIR__, "src", "a.jl"))`.
_INCLUDE = re.compile(
    r'^[^#\n]*?\binclude\(\s*(?:joinpath\((?:@__DIR__,)?)?((?:\s*"[^"]*",?)+)', re.M
)

_DEFINITIONS = ("function_definition", "assignment")
# What may stand around a function's name in its definition: `run(x)::T where {T}`.
_AROUND_NAME = ("signature", "where_expression", "typed_expression", "call_expression")


class Julia(Language):
    name = "julia"
    suffix = ".jl"
    innermost_last = False
    script_runner = "julia"
    gauges = locations.JULIA_PACKAGE / "src/gauges.jl"
    signature_rules = SignatureRules(
        failed_checks=[r"^(Unreachable reached)()"],
        runtime_files=[
            r"^(none|:|$)",
            # Base, whose paths are relative, and Test.
            r"^(\./)?([\w-]+/)*[\w-]+\.jl$|/julia/base/|/Test/src/",
            r"/libjulia[\w-]*[.-][^/]*$|/sys\.(so|dylib)$|/bin/julia$|/src/[\w/-]+\.[ch]$",
            r"PythonCall|juliacall",
        ],
        runtime_functions=[r"_?i?jl_", r"(macro expansion|top-level scope)$"],
    )

    def syntax_error(self, text: str) -> None:
        """The grammar rejects some valid Julia, so this is left to the worker."""

    def defines_run(self, text: str) -> bool | None:
        root = parse_tree(text, self.suffix)
        names = (_defined(node) for node in _walk(root, into_definitions=False))
        if any(name and name.text == b"run" for name in names):
            return True
        return None if root.has_error else False

    def uses_run(self, text: str) -> bool:
        nodes = list(_walk(parse_tree(text, self.suffix)))
        mentions = {node for node in nodes if node.type == "identifier" and node.text == b"run"}
        return bool(mentions - set(map(_defined, nodes)))

    def imports(self, text: str) -> set[str]:
        names: set[str] = set()
        for node in _walk(parse_tree(text, self.suffix), into_definitions=False):
            if node.type in ("using_statement", "import_statement"):
                # The leading word of `A.B`, `A: b` or `A as B`. A relative `.A` has none.
                names.update(re.split(r"\W", text_of(part))[0] for part in node.named_children)
        return names - {""}

    def local_files(self, text: str, name: str) -> set[str]:
        return {
            posixpath.join(posixpath.dirname(name), *re.findall(r'"([^"]*)"', argument))
            for argument in _INCLUDE.findall(text)
        }

    def crash_frames(self, log: str) -> list[tuple[str, str]]:
        found = _FRAME.finditer(log, crash.end()) if (crash := _CRASH.search(log)) else iter(())
        frames = ((match["function"], match["file"]) for match in found)
        return [frame for frame in frames if frame[0] != "in expression starting"]

    def literal(self, value: object) -> str:
        match value:
            case None:
                return "nothing"
            case bool():
                return str(value).lower()
            case float() if not math.isfinite(value):
                return str(value).replace("inf", "Inf").replace("nan", "NaN")
            case str():
                return _string(value.encode())
            case bytes():
                return _string(value)
            case list() | tuple():
                return f"[{', '.join(map(self.literal, value))}]"
            case dict():
                pairs = ", ".join(
                    f"{self.literal(key)} => {self.literal(v)}" for key, v in value.items()
                )
                return f"Dict{{String,Any}}({pairs})"
        return repr(value)


def _string(data: bytes) -> str:
    escaped = re.sub(rb'["$\\]', rb"\\\g<0>", data).replace(b"\n", rb"\n")
    return '"' + re.sub(rb"[^ -~]", lambda byte: b"\\x%02x" % byte[0][0], escaped).decode() + '"'


def _walk(root: Node, *, into_definitions: bool = True) -> Iterator[Node]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        if into_definitions or node.type not in _DEFINITIONS:
            stack += node.named_children


def _defined(node: Node) -> Node | None:
    """The name of the function or constant that this node defines."""
    if node.type not in _DEFINITIONS or not node.named_children:
        return None
    name = node.named_children[0]
    if name.type == "identifier" and not (node.parent and node.parent.type == "const_statement"):
        return None
    while name.type in _AROUND_NAME:
        name = name.named_children[0]
    return name


JULIA = Julia()
