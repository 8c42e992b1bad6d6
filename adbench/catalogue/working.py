"""The variants of a case that work. One whose note has the word "workaround" is one."""

import re
from collections.abc import Mapping

from adbench.cases.case import DEFAULT_VARIANT, Case, Variant
from adbench.judging.verdict import known_here


def is_workaround(variant: Variant) -> bool:
    """Any other control only shows where the failure ends, as by taking another input."""
    return variant.name != DEFAULT_VARIANT and "workaround" in variant.note.lower()


def note_of(variant: Variant) -> str:
    """Its note, without a leading "Control:"."""
    return re.sub(r"^Control[^:.]*: *", "", variant.note)


def controls(case: Case) -> list[Variant]:
    """The variants that are meant to pass, with workarounds first."""
    meant = [
        variant
        for variant in case.variants.values()
        if variant.name != DEFAULT_VARIANT
        and not variant.settings.raises
        and (variant.note.startswith("Control") or is_workaround(variant) or not variant.known)
    ]
    return sorted(meant, key=lambda variant: not is_workaround(variant))


def working_variant(case: Case, framework: str, packages: Mapping[str, str]) -> Variant | None:
    """The first control that is not known to fail in this environment."""
    able = (variant for variant in controls(case) if framework in variant.code)
    return next((v for v in able if not known_here(v.known, framework, packages)), None)
