"""A loaded case: its code for each framework, and its variants with their settings."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from adbench.cases.schema import Known, Settings

DEFAULT_VARIANT = "default"


@dataclass(frozen=True)
class Code:
    kind: Literal["native", "script"]
    path: Path
    text: str
    # Digests of the other files that the code may read, by name.
    companions: Mapping[str, str]


@dataclass(frozen=True)
class Variant:
    name: str
    settings: Settings
    known: tuple[Known, ...] = ()
    note: str = ""


@dataclass(frozen=True)
class Case:
    id: str
    path: Path
    title: str
    code: Mapping[str, Code]
    variants: Mapping[str, Variant]
    source: str | None = None
    fix: str | None = None
    tags: tuple[str, ...] = ()

    def hash(self, variant: Variant, framework: str) -> str:
        """Names what decides this variant's outcome on this framework.

        Defaults are left out, so that a key added by a later release changes no stored hash.
        """
        code = self.code[framework]
        settings = variant.settings.model_dump(exclude_defaults=True, exclude={"opt_in"})
        facts = [code.kind, code.text, code.companions, settings]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]
