"""Turn what was typed at Python's or IPython's prompt into plain Python, line for line."""

import re

_PROMPT = re.compile(r" *(?:>>>|In \[\d*\]:)(?: |$)")
_CONTINUATION = re.compile(r" *\.\.\.:?(?: |$)")
_MAGIC = re.compile(r"^( *)(!|%%?[A-Za-z_]+)(?!=) *(.*)$", re.M)
_TIMERS = {"%time", "%timeit"}
# These change only what the notebook shows, or install packages, which is `--env`'s job.
_IGNORED = {"%%time", "%%timeit", "%%capture", "%matplotlib", "%config", "%pip", "%conda", "!"}
_IGNORED |= {"%load_ext", "%reload_ext", "%autoreload", "%xmode"}


def without_prompts(text: str) -> str:
    lines = text.split("\n")
    if not any(map(_PROMPT.match, lines)):
        return text
    code, in_entry, printed = [], False, False
    for line in lines:
        prompt = _PROMPT.match(line) or (_CONTINUATION.match(line) if in_entry else None)
        in_entry = bool(prompt)
        printed |= in_entry
        # What comes before the first prompt is the interpreter's greeting, or else code.
        is_code = not printed and not re.match(r"\$ |I?Python \d|Type [\"']|\[(GCC|Clang)", line)
        code.append(line[prompt.end() :] if prompt else line if is_code else "")
    return "\n".join(code)


def without_magics(text: str) -> str:
    """Raises `ValueError` for a magic that cannot be left out."""
    return _MAGIC.sub(_plain, text)


def _plain(match: re.Match[str]) -> str:
    indent, magic, rest = match.groups()
    if magic in _TIMERS:
        return indent + re.sub(r"^(-[nrp] ?\d+ +|-[a-z] +)*", "", rest)
    if magic == "%env" and (setting := re.fullmatch(r"(\w+)[= ] *(.*)", rest)):
        return f"{indent}__import__('os').environ[{setting[1]!r}] = {setting[2]!r}"
    if magic in _IGNORED:
        return f"{indent}pass" if indent else ""
    raise ValueError(f"{magic} runs only in IPython; write it as plain Python, or remove it")
