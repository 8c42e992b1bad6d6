"""Stack frames: reading them from a crash log, and telling whose they are.

Known folders in paths have been replaced, so that a path starts with `<case>`, `<adbench>`, ...
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from adbench.frameworks.interface import Framework
from adbench.frameworks.language import SignatureRules
from adbench.frameworks.registry import languages

# The harness, and the C and C++ runtimes. Languages and frameworks add their own.
_RUNTIME_FILES = [r"^<adbench>", r"/lib(c|pthread|ffi|stdc\+\+|gcc_s)[.-][^/]*$"]
_RUNTIME_FUNCTIONS = [r"\w*llvm_unreachable"]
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


@dataclass(frozen=True)
class Frame:
    function: str
    file: str

    @property
    def in_case(self) -> bool:
        return self.file.startswith("<case>")

    def in_runtime(self, framework: Framework) -> bool:
        """Whether it is part of the machinery that every failure passes through."""
        files, functions = _runtime(framework)
        return not self.in_case and bool(files.search(self.file) or functions.match(self.function))

    def is_assertion_helper(self, framework: Framework) -> bool:
        patterns = (p for rules in rules_for(framework) for p in rules.assertion_helpers)
        return not self.in_case and any(re.search(pattern, self.file) for pattern in patterns)


def rules_for(framework: Framework) -> list[SignatureRules]:
    """Its own, and every language's, since one stack can hold both Python and Julia."""
    return [framework.signature_rules, *(one.signature_rules for one in languages().values())]


@cache
def _runtime(framework: Framework) -> tuple[re.Pattern[str], re.Pattern[str]]:
    rules = rules_for(framework)
    files = [pattern for rule in rules for pattern in rule.runtime_files]
    functions = [pattern for rule in rules for pattern in rule.runtime_functions]
    return (
        re.compile("|".join(_RUNTIME_FILES + files)),
        re.compile("|".join(_RUNTIME_FUNCTIONS + functions)),
    )


def crash_frames(log: str) -> list[Frame]:
    """The stack of the thread that crashed, innermost first. Julia's is preferred to Python's."""
    stacks = (language.crash_frames(log) for language in reversed(languages().values()))
    return [Frame(*frame) for frame in next(filter(None, stacks), ())]


def within_bridge(frames: Iterable[Frame], framework: Framework) -> list[Frame]:
    """Without the frames of an interpreter that only hosts the case's language."""
    bridges = [rules.bridge for rules in rules_for(framework) if rules.bridge]
    return list(takewhile(lambda f: not any(re.match(b, f.function) for b in bridges), frames))


def top_functions(
    frames: Iterable[Frame], framework: Framework, count: int = 3, *, with_runtime: bool = False
) -> list[str]:
    """The innermost library functions. The case's own are used only if there are none."""
    aliases = framework.signature_rules.aliases
    inside = takewhile(lambda frame: not frame.file.startswith("<adbench>"), frames)
    telling = (frame for frame in inside if with_runtime or not frame.in_runtime(framework))
    named = [(_plain_name(frame.function), frame.in_case) for frame in telling]
    named = [(aliases.get(name, name), own) for name, own in named if name not in _NAMELESS]
    names = [name for name, in_case in named if not in_case] or [name for name, _ in named]
    return list(dict.fromkeys(names))[:count]


def _plain_name(function: str) -> str:
    if function.startswith("_Z"):
        return _demangle(function)
    # Julia numbers what it generates: `#solve#12`, `#7`, `diffejulia_loss_1234_inner_1wrap`.
    function = re.sub(r"#+(\d+|kw)?", "", function)
    function = re.sub(r"^(\w*?julia|japi\d|jfptr)_(.*?)_\d+\w*$", r"\2", function)
    return function.removesuffix(";")


def _demangle(symbol: str) -> str:
    """The qualified name in a C++ symbol, without the argument types, which change often."""
    rest, parts = symbol.lstrip("_ZNKL"), []
    while length := re.match(r"\d+", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if symbol.startswith("_ZN") else ""
    return "::".join(parts)
