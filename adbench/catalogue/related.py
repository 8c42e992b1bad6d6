"""The corpus cases that bear on somebody's own code, by the operations that it uses.

Operations may be spelt in any way: `jnp.linalg.norm`, `norm` and `vector_norm` are one.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from adbench.cases.case import Case, Variant
from adbench.cases.discovery import corpus_outline
from adbench.cases.schema import INTENDED, LABELS
from adbench.catalogue.operations import (
    COMMONPLACE,
    SECOND_ORDER,
    canonical,
    operations_of_variant,
)
from adbench.catalogue.presumed import Presumed, presumed
from adbench.catalogue.terms import terms
from adbench.catalogue.working import note_of, workaround_on
from adbench.frameworks.registry import frameworks

_HIGHER_ORDER = re.compile(r"second deriv|third deriv|twice|over reverse|hessian", re.I)


@dataclass(frozen=True)
class RelatedCase(Presumed):
    """A case that is known to fail in the environment asked about."""

    # The operations that the case is about, all of which the code uses.
    operations: frozenset[str]
    framework: str
    version: str

    @property
    def is_at_home(self) -> bool:
        """Whether it was reported to this framework, as its id or else its first failure says."""
        if named := [name for name in frameworks() if name in self.case.id]:
            return self.framework in named
        first = next(known for variant in self.case.variants.values() for known in variant.known)
        return first.framework in (None, self.framework)

    @property
    def summary(self) -> str:
        """Such as "jax-21723-squared-norm-at-zero: The gradient of a squared norm is NaN..."."""
        return f"{self.case.id}: {self.case.title}" + (
            " (as intended)" if self.label == INTENDED else ""
        )

    @property
    def remedy(self) -> str:
        """A sentence on the form that works, or "" if none was seen to work on this release."""
        if not (working := workaround_on(self.case, self.framework, self.version)):
            return ""
        broken, sound = (v.settings.computation for v in (self.variant, working))
        sentence = f"Workaround: {note_of(working)}"
        # With another transform or dtype too, the function alone would be half of the advice.
        if broken and sound and "\n" not in sound.function and broken.function != sound.function:
            is_all = (broken.transform, broken.dtype) == (sound.transform, sound.dtype)
            sentence += f" For `{broken.function}`, write `{sound.function}`." if is_all else ""
        return sentence


def known_failures(
    operations: Iterable[str], framework: str, packages: Mapping[str, str]
) -> list[RelatedCase]:
    """What is known to fail in this environment with these operations, the gravest first.

    Cases about second derivatives are left out unless `hessian` is among the operations.
    """
    first: dict[str, RelatedCase] = {}
    for match in _related(set(map(canonical, operations)), framework, packages):
        first.setdefault(match.case.id, match)
    return sorted(first.values(), key=lambda match: (None, *LABELS).index(match.label))


def resembling(
    operations: Iterable[str],
    outcomes: Iterable[str],
    framework: str,
    packages: Mapping[str, str],
    words: str = "",
) -> list[RelatedCase]:
    """The cases that fail here with one of these outcomes and operations, the most alike first.

    Give only the operations under suspicion, such as those of one line. `words` about the
    failure, such as "zero", help to rank.
    """
    given, wanted, said = set(map(canonical, operations)), set(outcomes), set(terms(words).main)

    def likeness(match: RelatedCase) -> tuple[float, ...]:
        own = operations_of_variant(match.variant)
        in_title = said.intersection(terms(match.case.title).main)
        return len(match.operations), len(in_title), len(own & given) / len(own | given)

    matches = [
        match for match in _related(given, framework, packages) if match.known.outcome in wanted
    ]
    best: dict[str, RelatedCase] = {}
    for match in sorted(matches, key=likeness, reverse=True):
        best.setdefault(match.case.id, match)
    return list(best.values())


def subject(case: Case, variant: Variant, *, only_named: bool = False) -> frozenset[str]:
    """The operations that a failure is about: those that its id or title names, or else all."""
    heading = f"{case.id} {case.title}".lower()
    words, joined = set(terms(heading).main), "_".join(re.findall(r"[a-z0-9]+", heading))
    telling = operations_of_variant(variant) - COMMONPLACE
    named = (n for n in telling if f"_{n}_" in f"_{joined}_" or words.intersection(terms(n).main))
    return frozenset(named) or (frozenset() if only_named else telling)


@cache
def corpus() -> list[Case]:
    return corpus_outline()


def _related(given: set[str], framework: str, packages: Mapping[str, str]) -> Iterator[RelatedCase]:
    for case in corpus():
        if _HIGHER_ORDER.search(case.title) and SECOND_ORDER not in given:
            continue
        for failure in presumed(case, framework, packages):
            variant, known = failure.variant, failure.known
            if known.certain and (about := subject(case, variant)) and about <= given:
                version = packages.get(frameworks()[framework].package, "")
                yield RelatedCase(case, variant, known, about, framework, version)
