"""Decide which frameworks a variant runs on, and which of them each known failure is about."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from adbench.cases.case import Code, Variant
from adbench.cases.schema import Known
from adbench.frameworks import registry


def written_once(case_file: Path) -> list[Code]:
    """A placeholder for each language, since the code is generated for each job."""
    paths = (case_file.with_name(f"computation{suffix}") for suffix in registry.languages())
    return [Code("once", path, "", {}) for path in paths]


def with_code(variant: Variant, files: Sequence[Code], framework: str | None) -> Variant:
    """`files` has one for each language. Raises `ValueError`, with the key at fault."""
    code: dict[str, Code] = {}
    meant_for: list[str] = []
    for file in files:
        language = registry.languages()[file.path.suffix.lower()]
        able = meant = registry.frameworks_of(language)
        if framework:
            able = meant = [f for f in able if f.name == framework]
        elif file.kind != "once" and len(able) > 1:
            imported = registry.imported_frameworks(language, language.imports(file.text))
            able, meant = imported or able, imported or able[:1]
        code |= {f.name: file for f in able}
        meant_for += [f.name for f in meant]
    if not code:
        suffix = registry.frameworks()[str(framework)].language.suffix
        raise ValueError(f"framework: {framework} runs {suffix} files, and this case has none")
    code = {name: code[name] for name in registry.frameworks() if name in code}
    variant = replace(variant, code=code, meant_for=tuple(meant_for))
    known = (_attributed(k, number, variant) for number, k in enumerate(variant.known, 1))
    return replace(variant, known=tuple(known))


def _attributed(known: Known, number: int, variant: Variant) -> Known:
    """Without a `framework`, a known failure is about the one whose package `when` names."""
    usual = [
        name for f in registry.frameworks().values() for name in (*f.packages, f.language.name)
    ]
    usual += ["numpy", "scipy"]
    # A range over a misspelt package would never apply, and nothing would say so.
    for name in known.when.keys() - usual - variant.settings.needs.packages.keys():
        if close := difflib.get_close_matches(name, usual, n=1, cutoff=0.8):
            raise ValueError(
                f"known[{number}].when: found {name!r}; did you mean {close[0]!r}? "
                "If not, list it in needs.packages too"
            )
    framework = known.framework or registry.owner(known.when, variant.code)
    return known.model_copy(update={"framework": framework})
