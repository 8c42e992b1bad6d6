"""What Enzyme.jl adds to the rules for signatures."""

import re

from adbench.frameworks.language import Cause, SignatureRules

_COMPILE_ERROR = re.compile(r"\s*Enzyme compilation failed|.*?^Current scope:", re.S | re.M)
# LLVM's code and the state of its analyses, and advice that is the same in every such error.
_PADDING = re.compile(
    r"$|[\s;}<%@!]|\.\.\.$|(define|declare|attributes) |[\w.\"$-]+:\s*(;.*)?$|.*, intvals: "
    r"|Current scope:|in Mode: |Caused by:|MethodInstance for |val: "
)
_FRAME = re.compile(r"^ *\[\d+\] (\S+?)(?:\(.*)?\n +@ (?:\w\S* )?(.+?):\d+", re.M)
# An LLVM instruction at the end of a line. Only its opcode is the same from run to run.
_INSTRUCTION = re.compile(r" {2,}(?:%\S+ = )?(\w+).*| prev:.*")


def _compile_error(message: str) -> Cause | None:
    """These print the whole function first, and where it came from last."""
    if not _COMPILE_ERROR.match(message):
        return None
    body, heading, stack = message.partition("\nStacktrace:")
    lines = [line for line in body.splitlines() if not _PADDING.match(line)]
    # Of a very long message only the ends are kept, so the middle may be parts of lines.
    lines = list(dict.fromkeys(lines[:1] + lines[-1:]))
    # Later releases leave out the details of a failed type analysis, so no signature has them.
    named = lines[:1] if lines and "illegal type analysis" in lines[0] else lines
    words = " ".join(_INSTRUCTION.sub(r" \1", line) for line in named)
    return Cause("\n".join(lines) + heading + stack, words, _FRAME.findall(stack))


RULES = SignatureRules(
    # The way into any code that Enzyme has generated.
    runtime_functions=[
        r"(enzyme_call|autodiff|gradient)$",
        r"(CombinedAdjoint|Adjoint|ForwardMode|AugmentedForward)Thunk$",
    ],
    preambles=["Enzyme execution failed."],
    find_cause=_compile_error,
)
