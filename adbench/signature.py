"""Name a failure so that the same bug matches across runs, machines and releases."""

import re
from collections.abc import Sequence

from adbench.frames import Frame, crash_frames, telling_names

_MESSAGE_LENGTH = 160

# What a dying program says, most specific first. XLA has reworded the line around a check
# several times, so only the condition is taken.
_LAST_WORDS = [
    re.compile(pattern, re.M)
    for pattern in (
        r"(RET_CHECK) failure \(\S+\) (\S+\(.*?\)(?= |$)|.*)",
        r"(Check failed:|Non-OK-status:) (.*?)(?: is OK| status:| \(|$)",
        r"(Assertion) [`'](.*)' failed",
        r"(LLVM ERROR:|LLVM compilation error:|GC error|UNREACHABLE executed)(.*)",
        r"^(?:F\d{4} .*?|.*?: F \S+)\] ()(.*)",
        r"(terminate called) after throwing an instance of ('.*')",
        r"^()(\(.*\) is statically false)",
        r"^()((?:free|malloc|realloc|munmap_chunk)\(\): .*|double free .*|corrupted .*)",
        r"^(Unreachable reached)()",
    )
]

_NOISE = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in (
        (r"\x1b\[[0-9;]*m", ""),
        (r"(?:<\w+>|~|(?<![\w)\]/])\.{0,2})(?:/[\w.+@-]+)+(?::\d+)*", "PATH"),
        (r"\b[\w/-]+\.(?:cc|cpp|h|py|jl):\d+", "PATH"),
        (r"\b0x[0-9a-fA-F]+\b", "ADDR"),
        (r"(?<!\.)\b(?=[\d-]*[a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4,})+\b", "ID"),
        (r'var"#[^"]*"', "CLOSURE"),
        (r"(?<=[A-Za-z_])[_#.]\d+\w*", ""),
        (r"(?<![\w.])[-+]?\d+\.?\d*(?:[eEf][-+]?\d+)?", "N"),
        (r"N(?:,? +N)+", "N"),
        (r"\s+", " "),
    )
]


def normalise(message: str) -> str:
    """A message's first line, without addresses, paths, numbers and generated names."""
    line = next((line for line in message.splitlines() if line.strip()), "")[:2000]
    for pattern, stand_in in _NOISE:
        line = pattern.sub(stand_in, line)
    return line.strip()[:_MESSAGE_LENGTH]


def last_words(log: str) -> str:
    """The failed check that a log ends with, if it has one."""
    for pattern in _LAST_WORDS:
        if found := pattern.findall(log):
            return " ".join(part.strip() for part in found[-1] if part)
    return ""


def death_signature(cause: str, log: str) -> tuple[str, bool]:
    """The signature of a process that died of `cause`, and whether it is weak.

    A failed check names a bug by itself. Frames would only split it, since releases run the
    same compiler pass on different threads. A C assertion is often in a helper that many
    callers share, and LLVM's UNREACHABLE says only where it is, so those keep their frames.
    """
    words = normalise(last_words(log))
    keeps_frames = not words or words.startswith(("Assertion", "UNREACHABLE"))
    names = telling_names(crash_frames(log)) if keeps_frames else []
    return _join(cause, words, names), not (words or names)


def exception_signature(kind: str, message: str, frames: Sequence[Frame]) -> str:
    # JAX renamed this class in 0.4.34, and both names are in use.
    kind = "JaxRuntimeError" if kind == "XlaRuntimeError" else kind
    # Enzyme starts many messages with this line, and gives the cause on the next.
    message = message.replace("Enzyme execution failed.\n", "Enzyme execution failed. ", 1)
    return _join(kind, normalise(message), telling_names(frames))


def pattern_for(signature: str) -> str:
    """For a known failure. Frames are renamed more often than a bug changes, so it omits them."""
    return re.sub(r"[][(){}.*+?^$|\\]", r"\\\g<0>", signature.partition(" @ ")[0])


def _join(cause: str, message: str, names: Sequence[str]) -> str:
    return (
        cause + (f": {message}" if message else "") + (f" @ {' < '.join(names)}" if names else "")
    )
