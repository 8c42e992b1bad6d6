"""Find the data files that a case reads, and copy them into its job's folder."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path, PurePosixPath

from adbench.cases.case import Code

# For what a string happens to name. Files that the case lists are copied at any size.
_MOST_FILES, _MOST_BYTES = 1000, 2**28

_STRING = re.compile(r"""(?=["']([^"'\n\0]{1,255})["'])""")
# The parts of a name that are filled in as the code runs: `{n}`, `$n`, `$(n + 1)` and `%d`.
_BLANK = re.compile(r"\{[^}]*\}|\$\w+|\$\([^)]*\)|%\d*[ds]")


def data_files(code: Code) -> list[str]:
    """Those that the case lists or its strings name, by their paths from the code's folder."""
    folder = code.path.resolve().parent
    sources = {*code.imported_digests, *(n for n in code.file_digests if _is_source(n, code))}
    names = {name for name in code.file_digests if name not in sources}
    texts = [code.text]
    for name in sources:
        with suppress(OSError):
            texts.append((folder / name).read_text(encoding="utf-8", errors="replace"))
    for string in {string for text in texts for string in _STRING.findall(text)}:
        # A string that is too long for a name, say, is just not a file.
        with suppress(OSError, ValueError):
            files = list(islice(_named(string, folder), _MOST_FILES + 1))
            if len(files) <= _MOST_FILES and sum(f.stat().st_size for f in files) <= _MOST_BYTES:
                names.update(str(file.relative_to(folder)) for file in files)
    return sorted(names)


def copy_data(code: Code, work: Path) -> None:
    """The job then finds its files by a relative path, and cannot change the user's own."""
    folder = code.path.resolve().parent
    for name in data_files(code):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError, PermissionError):
            shutil.copy(folder / name, work / name)


def _is_source(name: str, code: Code) -> bool:
    return name.lower().endswith(code.path.suffix.lower())


def _named(string: str, folder: Path) -> Iterator[Path]:
    """The files in or below `folder` that this string could name, or that a folder of it holds."""
    path = PurePosixPath(_BLANK.sub("*", string))
    if path.is_absolute() or ".." in path.parts or not re.search(r"\w", str(path)):
        return
    found = [folder / path]
    if "*" in path.name and found[0].parent.is_dir():
        found = [entry for entry in found[0].parent.iterdir() if fnmatch(entry.name, path.name)]
    for entry in found:
        below = (Path(root, name) for root, _, names in os.walk(entry) for name in names)
        yield from (file for file in (below if entry.is_dir() else [entry]) if file.is_file())
