"""The cases that a report can consult, to judge stored rows by what is known now."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from adbench import locations
from adbench.cases.case import Case, Variant
from adbench.cases.discovery import corpus_outline, find_cases
from adbench.errors import UsageError


class Library:
    def __init__(self, cases: Iterable[Case]) -> None:
        self._cases: dict[str, list[Case]] = {}
        self._variants: dict[tuple[str, str, str], tuple[Case, Variant]] = {}
        for case in cases:
            self._cases.setdefault(case.id, []).append(case)
            for variant in case.variants.values():
                for framework in variant.code:
                    key = case.id, variant.name, case.hash(variant, framework)
                    self._variants.setdefault(key, (case, variant))

    def __iter__(self) -> Iterator[Case]:
        """One case for each id."""
        return (first for first, *_ in self._cases.values())

    def case(self, case_id: str) -> Case | None:
        return self._cases[case_id][0] if case_id in self._cases else None

    def match(self, case_id: str, variant: str, case_hash: str) -> tuple[Case, Variant] | None:
        """None if the case is not here, or has been edited since the row was written."""
        return self._variants.get((case_id, variant, case_hash))


def remember(results: Path, cases: Sequence[Case]) -> None:
    """Note where these cases are. Rows may not hold a path, so this goes in the user's cache."""
    paths = [str(c.path.resolve()) for c in cases if not c.is_in_corpus]
    if paths:
        with suppress(OSError):
            note = _note(results)
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(json.dumps(list(dict.fromkeys(paths + _remembered(results)))))


def library_for(folders: Sequence[Path], named: Sequence[str] = ()) -> Library:
    """The cases named, those that this user has run into these folders, and the corpus."""
    cases = find_cases(named) if named else []
    for path in (path for folder in folders for path in _remembered(folder)):
        # One that has since moved or become invalid just leaves its rows as they were judged.
        with suppress(UsageError):
            cases += find_cases([path])
    return Library([*cases, *corpus_outline()])


def _note(results: Path) -> Path:
    name = hashlib.sha256(bytes(results.resolve())).hexdigest()[:16]
    return locations.cache() / "cases" / f"{name}.json"


def _remembered(results: Path) -> list[str]:
    try:
        return list(json.loads(_note(results).read_text()))
    except (OSError, ValueError):
        return []
