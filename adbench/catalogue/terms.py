"""Split text into the terms that a search matches. The page's search.js does the same."""

import re
import unicodedata
from dataclasses import dataclass

from adbench.catalogue.operations import SPELLINGS

# These spellings of operations are ordinary words too, and stay as they are in a sentence.
_ORDINARY = {"while", "compile", "backward", "cat", "tr"}
SYNONYMS = {
    **{spelling: name for spelling, name in SPELLINGS.items() if spelling not in _ORDINARY},
    **dict.fromkeys(["segfault", "segfaults", "segfaulted", "segmentation", "segv"], "sigsegv"),
    **dict.fromkeys(["abort", "aborts", "aborted"], "sigabrt"),
    **dict.fromkeys(["nans", "nonfinite"], "nan"),
    **dict.fromkeys(["gradients", "grads", "derivative", "derivatives", "slope"], "grad"),
    **dict.fromkeys(["incorrect", "incorrectly"], "wrong"),
    "determinant": "det",
    "inverse": "inv",
    "infinite": "inf",
    "infinity": "inf",
    "oom": "out_of_memory",
    "slow": "superlinear",
    "compilation": "compile",
}
_FILLER_WORDS = """a an and are as at be by can com do does for from get gets github give gives has
have how https i if in is issue it its jl me my of on or py returns so such that the this to was
what when which why with using home traceback most recent file line fault"""
FILLER = frozenset(_FILLER_WORDS.split())
# Written so that JavaScript reads them alike.
PATTERNS = {
    # Colours, and what Python prints around any failure.
    "framing": r"\x1b\[[0-9;]*m|Fatal Python error|recent call (?:first|last)|Extension modules:.*",
    "report": r"(?<![\w.-])(?:[\w.-]+/){0,2}([\w.-]+)/(?:issues|pull)/(\d+)\S*",
    "word": r"([a-z0-9_]+(?:#\d+)?)(?=(\.[a-z_])?)",
    "noise": r"^(?:\d{1,2}|0x.*|.{61,})$",
    "ending": r"(?<=[a-z]{3}[a-z0-9])(?:ing|ed|es|e|s)$",
}
# A query with more terms than this is a message or a log, of which any part may match.
LONG = 10

_FRAMING, _REPORT, _WORD, _NOISE, _ENDING = (re.compile(p, re.A) for p in PATTERNS.values())


@dataclass(frozen=True)
class Terms:
    # What the text is about.
    main: list[str]
    # What only helps to rank: `linalg` of `linalg.norm`, and the parts of `log_softmax`.
    side: list[str]


def terms(text: str) -> Terms:
    text = unicodedata.normalize("NFKC", _FRAMING.sub("", text)).lower()
    if "/issues/" in text or "/pull/" in text:
        text = _REPORT.sub(lambda m: f" {re.sub('[^a-z0-9]', '', m[1])}#{m[2]} ", text)
    found = Terms([], [])
    for word, is_qualifier in _WORD.findall(text):
        word = word.strip("_")
        (found.side if is_qualifier else found.main).extend(_term(word))
        for part in word.split("_") if "_" in word else ():
            found.side.extend(_term(part))
    return found


def _term(word: str) -> list[str]:
    if not word or word in FILLER or _NOISE.match(word):
        return []
    return [_ENDING.sub("", SYNONYMS.get(word, word))]
