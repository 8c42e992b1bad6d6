"""A hunt's folder: a case for each finding, and hunt.json, which is always whole and up to date."""

import json
import os
import re
import shutil
import threading
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from adbench.cases.loading import CASE_FILE
from adbench.cases.schema import LABELS
from adbench.cases.writing import case_text
from adbench.errors import HarnessError, UsageError
from adbench.files import replacing
from adbench.hunt.causes import Cause
from adbench.outcome import Outcome
from adbench.textfile import read_text

FILE = "hunt.json"
_OF_LIBRARIES = {"function", "origin", "fault_of"}


class Entry(Cause):
    id: str
    label: str
    known_as: str | None = None
    title: str = ""
    fails_on: list[str] = []
    regression: bool = False
    # In a library: "library" or "framework".
    fault_of: str | None = None

    @property
    def gravity(self) -> tuple[bool, int, bool, str]:
        """Least for the gravest."""
        rank = LABELS.index(self.label) if self.label in LABELS else len(LABELS)
        return self.outcome != Outcome.CRASH, rank, self.place != "ordinary", self.id


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid")

    programs: int = 0
    checks: int = 0
    cpu_s: float = 0.0
    # The part of `cpu_s` that was spent in the frameworks' processes.
    framework_cpu_s: float = 0.0
    # By the TARGET of `--in`, what its last hunt covered.
    coverage: dict[str, dict[str, Any]] = {}
    findings: list[Entry]


class Ledger:
    """It adds to a record that is there, and replaces anything else only with `force`."""

    def __init__(self, folder: Path, *, force: bool = False) -> None:
        self.folder, self.record, self.new = folder, Record(findings=[]), list[Entry]()
        self._lock, self._force, file = threading.RLock(), force, folder / FILE
        # What each file of this hunt held when it was last read or written.
        self._texts: dict[Path, str | None] = {file: _text_of(file)}
        try:
            if text := self._texts[file]:
                self.record = Record.model_validate_json(text)
        except ValidationError:
            if not force:
                raise UsageError(
                    f"--output: {file} is not a hunt's record; name another folder, or add "
                    "--force to replace it"
                ) from None

    def explains(self, cause: Cause) -> bool:
        """Whether a finding that is at least as grave probably has the same cause."""
        with self._lock:
            entry = next((entry for entry in self.record.findings if entry.covers(cause)), None)
            if entry:
                _note_also(entry, cause)
            return entry is not None

    def always_failing(self, environment: str) -> set[str]:
        """The operations whose first derivative fails there at ordinary points."""
        with self._lock:
            return {
                name
                for e in self.record.findings
                if environment in e.fails_on and len(e.operations) == 1 and e.order <= 1
                if e.place == "ordinary" and e.dtype == "float64" and not e.slight
                for name in (*e.operations, *e.also_in)
            }

    def add(
        self, cause: Cause, facts: Mapping[str, Any], case: Mapping[str, Any], code: str = ""
    ) -> Entry | None:
        """None if another worker has found the same meanwhile. `code` is that of a check."""
        words = [
            "" if cause.function else cause.framework,
            *cause.operations[:3],
            "value" if not cause.order else "",
            cause.outcome,
            "" if not cause.slight else cause.dtype if cause.function else "tail",
        ]
        stem = re.sub(r"[^a-z0-9]+", "-", " ".join(["found", *words]).lower())
        with self._lock:
            if self.explains(cause):
                return None
            taken = {entry.id for entry in self.record.findings}
            names = (stem.strip("-") + (f"-{n}" if n > 1 else "") for n in count(1))
            name = next(n for n in names if n not in taken and not os.path.lexists(self.folder / n))
            self._write(self.folder / name / CASE_FILE, case_text(case))
            if code:
                self._write(self.folder / name / "case.py", code)
            entry = Entry(id=name, **{**dict(cause), **facts})
            # What an earlier hunt wrote may have been reported, and stays.
            replaced = [old for old in self.new if entry.covers(old) and self._is_untouched(old)]
            for old in replaced:
                _note_also(entry, old)
            self.new = [old for old in self.new if old not in replaced] + [entry]
            kept = [old for old in self.record.findings if old not in replaced]
            self.record.findings = sorted([*kept, entry], key=lambda e: e.gravity)
            self.count()
            for old in replaced:
                shutil.rmtree(self.folder / old.id, ignore_errors=True)
        return entry

    def count(
        self, programs: int = 0, checks: int = 0, *, own_s: float = 0, framework_s: float = 0
    ) -> None:
        with self._lock:
            record = self.record
            record.programs += programs
            record.checks += checks
            record.cpu_s = round(record.cpu_s + own_s + framework_s, 3)
            record.framework_cpu_s = round(record.framework_cpu_s + framework_s, 3)
            # A hunt over the language has no use for the fields of one in a library.
            plain = {n: _OF_LIBRARIES for n, x in enumerate(record.findings) if not x.function}
            unused: Any = {"findings": plain, **({} if record.coverage else {"coverage": True})}
            self._write(
                self.folder / FILE, json.dumps(record.model_dump(exclude=unused), indent=2) + "\n"
            )

    def _is_untouched(self, entry: Entry) -> bool:
        folder = self.folder / entry.id
        files = [*folder.iterdir()] if folder.is_dir() else []
        return bool(files) and all(
            x in self._texts and _text_of(x) == self._texts[x] for x in files
        )

    def _write(self, path: Path, text: str) -> None:
        if _text_of(path) not in (None, self._texts.get(path)) and not self._force:
            raise UsageError(f"{path} was changed during the hunt, and is left as it is")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path.resolve()) as file:
                file.write(text.encode())
        except OSError as error:
            raise HarnessError(f"cannot write {path}: {error.strerror}") from None
        self._texts[path] = text


def _text_of(file: Path) -> str | None:
    return read_text(file, limited=False) if file.exists() else None


def _note_also(entry: Entry, other: Cause) -> None:
    if len(other.operations) == 1:
        names = {*entry.also_in, *other.operations, *other.also_in}
        entry.also_in = sorted(names - set(entry.operations))
