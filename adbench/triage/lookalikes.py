"""Find the corpus cases that have failed with a given signature."""

from collections.abc import Iterator

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from adbench import locations
from adbench.cases.case import Variant
from adbench.cases.discovery import corpus_outline
from adbench.outcome import Outcome
from adbench.results.reader import Results
from adbench.results.row import Row

# Only these outcomes have a signature that says something of the cause.
_TELLING = (Outcome.CRASH, Outcome.ERROR)
# More than this many cases with one signature show that it names no bug.
_MOST_ALIKE = 3


def lookalikes(row: Row) -> Iterator[str]:
    """A sentence for each corpus case that has failed with this row's signature."""
    signature = row["signature"]
    # An exception without a library's frames is the script's own, and could be anybody's.
    is_generic = row["outcome"] == Outcome.ERROR and " @ " not in signature
    if row["outcome"] not in _TELLING or row["signature_weak"] or is_generic:
        return
    results = Results(locations.PUBLISHED_RESULTS)
    failures = results.where("outcome", [row["outcome"]]).tolist()
    stored = results.fetch(failures, ["case_id", "variant", "signature"]).values()
    alike = {r["case_id"]: r["variant"] for r in stored if r["signature"] == signature}
    for case in corpus_outline() if len(alike) <= _MOST_ALIKE else ():
        if variant := case.variants.get(alike.get(case.id, "")):
            yield f"This looks like {case.id}, {_affected(variant, row)}: {case.source}"
    if 1 < len(alike) <= _MOST_ALIKE:
        yield "Those bugs share this signature, so it may be yet another."


def _affected(variant: Variant, row: Row) -> str:
    """The releases of `row`'s framework in which the variant is known to fail."""
    where = row["framework"], row["packages"]
    certain = [known for known in variant.known if known.certain and known.is_about(*where)]
    ends = [
        (Version(clause.version), name)
        for known in certain
        for name, span in known.when.items()
        for clause in SpecifierSet(span)
        if clause.operator == "<"
    ]
    if certain and len(ends) == len(certain):
        return "fixed in {1} {0}".format(*max(ends))
    seen = " and ".join(dict.fromkeys(known.versions for known in certain))
    return f"known on {seen}" if seen else "which fails on some machines"
