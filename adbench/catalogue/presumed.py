"""The known failures of a case that apply to an environment, whether or not it has run there."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from adbench.cases.case import Case, Variant
from adbench.cases.schema import Known
from adbench.judging.verdict import known_here


@dataclass(frozen=True)
class Presumed:
    case: Case
    variant: Variant
    known: Known

    @property
    def label(self) -> str | None:
        return self.known.label or self.case.label


def presumed(case: Case, framework: str, packages: Mapping[str, str]) -> Iterator[Presumed]:
    """The uncertain ones too."""
    for variant in case.variants.values():
        if framework in variant.code:
            for known in known_here(variant.known, framework, packages):
                yield Presumed(case, variant, known)
