"""Find the user's own modules that a source file imports or includes, directly or not."""

import codecs
import hashlib
import posixpath
from pathlib import Path

from adbench.frameworks.registry import languages


def imported_digests(main: Path, text: str) -> dict[str, str]:
    """The digest of each such file in or below the folder of `main`, by its path from there."""
    language = languages()[main.suffix.lower()]
    digests: dict[str, str] = {}
    unread = [(main.name, text)]
    for importer, source in unread:
        # A module that cannot be parsed still counts. The job will say what is wrong with it.
        if language.syntax_error(source):
            continue
        for name in map(posixpath.normpath, language.local_files(source, importer)):
            if name == main.name or name in digests or name.startswith(("/", "../")):
                continue
            try:
                content = (main.parent / name).read_bytes()
            except (OSError, ValueError):
                continue
            content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
            digests[name] = hashlib.sha256(content).hexdigest()
            unread.append((name, content.decode(errors="replace")))
    return dict(sorted(digests.items()))
