"""Put a crash log from macOS into Linux's words, so that one bug has one signature on both."""

import re

_WORDINGS = [
    (re.compile(pattern, re.M), replacement)
    for pattern, replacement in (
        (r"Assertion failed: \((.*)\), function .*, line \d+\.", r"Assertion `\1' failed."),
        (r"\bstd::__1::", "std::"),
        (
            r"libc\+\+abi(?:\.dylib)?: terminating (?:with|due to) uncaught exception "
            r"of type (.+?)(?:: .*)?$",
            r"terminate called after throwing an instance of '\1'",
        ),
        (r"^.* malloc: .*pointer being freed was not allocated", "free(): invalid pointer"),
        (r"/lib(?:system_\w+|dyld)\.dylib|/usr/lib/dyld\b", "/libc.so"),
        (r"/lib(?:c\+\+(?:abi|\.1)?|objc\.A|unwind)\.dylib", "/libstdc++.so"),
        (r"^__clang_call_terminate at .*\n", ""),
    )
]
# Linux prints a C++ function mangled, and macOS prints it with its types.
_CPP_FRAME = re.compile(r"^(?:[\w:*&]+ )*?([\w:~]+)[(<].*(?= at \S.*\.dylib)", re.M)


def in_linux_words(log: str) -> str:
    for pattern, replacement in _WORDINGS:
        log = pattern.sub(replacement, log)
    return _CPP_FRAME.sub(_name, log) if ".dylib" in log else log


def _name(frame: re.Match[str]) -> str:
    """A mangled constructor or destructor has only its class's name."""
    return re.sub(r"\b(\w+)::~?\1$", r"\1", frame[1])
