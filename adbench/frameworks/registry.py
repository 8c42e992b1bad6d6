"""Find the frameworks in this folder, and tell which of them a piece of code is for."""

import importlib
import pkgutil
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from adbench.frameworks.interface import Framework
from adbench.frameworks.language import Language


@cache
def frameworks() -> dict[str, Framework]:
    """By name, with each language's default first, and Python's before Julia's."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}.")
    found = (getattr(importlib.import_module(m.name), "FRAMEWORK", None) for m in modules)
    ordered = sorted(
        filter(None, found), key=lambda f: (not f.is_default, f.language.name != "python", f.name)
    )
    return {framework.name: framework for framework in ordered}


@cache
def languages() -> dict[str, Language]:
    """By the suffix of their files."""
    return {framework.language.suffix: framework.language for framework in frameworks().values()}


def language_of(path: Path) -> Language | None:
    return languages().get(path.suffix.lower())


def frameworks_of(language: Language) -> list[Framework]:
    """Its default comes first."""
    return [framework for framework in frameworks().values() if framework.language is language]


def imported_frameworks(language: Language, imports: Collection[str]) -> list[Framework]:
    """Those that a script imports, without any that another of them is built on."""
    found = [f for f in frameworks_of(language) if any(m in imports for m in f.modules)]
    return _outermost(found)


def owner(packages: Collection[str], among: Collection[str]) -> str | None:
    """The framework that these package names point to, if just one of `among` does."""
    named = [frameworks()[name] for name in among]
    found = [f for f in named if f.package in packages]
    found = _outermost(found) or [f for f in named if any(p in packages for p in f.packages)][:1]
    return found[0].name if len(found) == 1 else None


def _outermost(found: list[Framework]) -> list[Framework]:
    return [f for f in found if not any(f.package in other.related for other in found)]


def shown_versions(framework: str, packages: Mapping[str, str]) -> dict[str, str]:
    """The versions that a report shows beside a framework's own. It may be one that we lack."""
    related = frameworks()[framework].related if framework in frameworks() else ()
    names = [*related, *(language.name for language in languages().values())]
    return {name: packages[name] for name in names if name in packages}
