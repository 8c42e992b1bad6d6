"""Stack frames: reading them from a crash log, and telling whose they are.

Paths here have been through `privacy.Scrubber`, so they start with `<case>`, `<adbench>`, ...
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

_PYTHON_THREAD = re.compile(r"^Current thread .*\n((?:  .*\n?)*)", re.M)
_PYTHON_FRAME = re.compile(r'File "(?P<file>.*)", line \S+ in (?P<function>.*)')
_JULIA_CRASH = re.compile(r"^\[\d+\] signal \(?\d+.*\n", re.M)
_JULIA_FRAME = re.compile(r"^(?P<function>\S.*?) at (?P<file>\S.*?)(?::-?\d+| \(unknown).*$", re.M)

_RUNTIME_FILE = re.compile(
    r"""^<adbench> | ^<frozen | ^<string> | ^(none|:|$)
    | /lib/python3\.\d+t?/(?!(site|dist)-packages)       # Python's standard library
    | /(jax/_src/(profiler|traceback_util)|numpy/testing/.*)\.py$
    | ^(\./)?([\w-]+/)*[\w-]+\.jl$ | /julia/base/ | /Test/src/  # Julia's Base and Test
    | /lib(c|pthread|julia[\w-]*|python[\d.]*|ffi|stdc\+\+|gcc_s)[.-][^/]*$ | /sys\.(so|dylib)$
    | /src/[\w/-]+\.[ch]$ | /(bin/(python[\d.]*|julia)|_ctypes[^/]*)$
    | (^|/)(Objects|Python|Modules|Include)/[\w/]+\.[ch]$        # CPython's own source
    | PythonCall | juliacall""",
    re.X,
)
_RUNTIME_FUNCTION = re.compile(
    r"_?i?jl_|_?Py[A-Z_]|\w*llvm_unreachable|(macro expansion|top-level scope)$"
    # The way into any code that Enzyme has generated.
    r"|(enzyme_call|(CombinedAdjoint|Adjoint|ForwardMode|AugmentedForward)Thunk|autodiff|gradient)$"
)
_NAMELESS = {
    "",
    "<module>",
    "<lambda>",
    "<listcomp>",
    "<dictcomp>",
    "<genexpr>",
    "run",
    "main",
    "top-level scope",
}
# Renamed between releases while doing the same job.
_ALIASES = {"backend_compile_and_load": "backend_compile"}


@dataclass(frozen=True)
class Frame:
    function: str
    file: str

    @property
    def in_case(self) -> bool:
        return self.file.startswith("<case>")

    @property
    def in_runtime(self) -> bool:
        return not self.in_case and bool(
            _RUNTIME_FILE.search(self.file) or _RUNTIME_FUNCTION.match(self.function)
        )


def crash_frames(log: str) -> list[Frame]:
    """The stack of the thread that crashed, innermost first.

    A crash on one of XLA's threads has no such stack. What the other threads were doing is
    chance, so it is not used.
    """
    if julia := list(_JULIA_CRASH.finditer(log)):
        found = _JULIA_FRAME.finditer(log, julia[0].end())
    elif python := _PYTHON_THREAD.findall(log):
        found = _PYTHON_FRAME.finditer(python[-1])
    else:
        return []
    return [Frame(**m.groupdict()) for m in found if m["function"] != "in expression starting"]


def telling_names(frames: Iterable[Frame], count: int = 3) -> list[str]:
    """The top functions of libraries, or else of the case, whose names are its author's whim."""
    inside = takewhile(lambda frame: not frame.file.startswith("<adbench>"), frames)
    named = [(_plain_name(f.function), f.in_case) for f in inside if not f.in_runtime]
    named = [(name, in_case) for name, in_case in named if name not in _NAMELESS]
    names = [name for name, in_case in named if not in_case] or [name for name, _ in named]
    return list(dict.fromkeys(names))[:count]


def _plain_name(function: str) -> str:
    if function.startswith("_Z"):
        return _demangle(function)
    # Julia numbers what it generates: `#solve#12`, `#7`, `diffejulia_loss_1234_inner_1wrap`.
    function = re.sub(r"#+(\d+|kw)?", "", function)
    function = re.sub(r"^(\w*?julia|japi\d|jfptr)_(.*?)_\d+\w*$", r"\2", function)
    return _ALIASES.get(function, function.removesuffix(";"))


def _demangle(symbol: str) -> str:
    """The qualified name in a C++ symbol, without the argument types, which change often."""
    rest, parts = symbol.lstrip("_ZNKL"), []
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if symbol.startswith("_ZN") else ""
    return "::".join(parts)
