"""A hunt's folder: a case for each finding, and hunt.json, which is always whole and up to date."""

import json
import re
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
from adbench.hunt.alarms import Alarm
from adbench.hunt.probes import ingredients
from adbench.outcome import Outcome

FILE = "hunt.json"


class Entry(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    framework: str
    operations: list[str]
    outcome: str
    label: str
    known_as: str | None = None
    title: str = ""
    order: int = 1
    place: str = "ordinary"
    slight: bool = False
    signature: str | None = None
    regression: bool = False

    @property
    def gravity(self) -> tuple[bool, int, bool, str]:
        """Least for the gravest."""
        rank = LABELS.index(self.label) if self.label in LABELS else len(LABELS)
        return self.outcome != Outcome.CRASH, rank, self.place != "ordinary", self.id


class Record(BaseModel):
    programs: int = 0
    checks: int = 0
    cpu_s: float = 0.0
    # The part of `cpu_s` that was spent in the frameworks' processes.
    framework_cpu_s: float = 0.0
    findings: list[Entry] = []


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder, self.record, self.new = folder, Record(), list[Entry]()
        self._lock = threading.RLock()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if (folder / FILE).exists():
                self.record = Record.model_validate_json((folder / FILE).read_text("utf-8-sig"))
        except OSError as error:
            raise UsageError(f"--output: cannot use {folder}: {error.strerror}") from None
        except (ValidationError, UnicodeDecodeError):
            raise UsageError(
                f"--output: {folder / FILE} is not a hunt's record; name another folder"
            ) from None

    def explains(self, alarm: Alarm, framework: str, signature: str | None = None) -> bool:
        """Whether a finding that is at least as grave probably has the same cause."""
        related = {alarm.operation, *ingredients(alarm.probe.example)}

        def is_same(entry: Entry) -> bool:
            if entry.framework != framework or entry.outcome != alarm.outcome:
                return False
            if alarm.outcome == Outcome.ERROR and signature and signature == entry.signature:
                return True
            if alarm.outcome == Outcome.ERROR and alarm.operation not in entry.operations:
                return False
            same_kind = (entry.order == 0) == (alarm.order == 0)
            as_grave = alarm.is_slight or not entry.slight
            return same_kind and as_grave and not related.isdisjoint(entry.operations)

        with self._lock:
            return any(map(is_same, self.record.findings))

    def add(self, alarm: Alarm, facts: Mapping[str, Any], case: Mapping[str, Any]) -> Entry | None:
        """None if another worker has found the same meanwhile."""
        words = [facts["framework"], alarm.operation, "value" * (not alarm.order), alarm.outcome]
        stem = re.sub(r"[^a-z0-9]+", "-", " ".join(["found", *words, "tail" * alarm.is_slight]))
        with self._lock:
            if self.explains(alarm, facts["framework"], facts["signature"]):
                return None
            taken = {entry.id for entry in self.record.findings}
            names = (stem.strip("-") + f"-{n}" * (n > 1) for n in count(1))
            name = next(n for n in names if n not in taken and not (self.folder / n).exists())
            self._write(self.folder / name / CASE_FILE, case_text(case))
            self.new.append(entry := Entry(id=name, **facts))
            self.record.findings = sorted([*self.record.findings, entry], key=lambda e: e.gravity)
            self.count()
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
            self._write(self.folder / FILE, json.dumps(record.model_dump(), indent=2) + "\n")

    def _write(self, path: Path, text: str) -> None:
        try:
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(text.encode())
        except OSError as error:
            raise HarnessError(f"cannot write {path}: {error.strerror}") from None
