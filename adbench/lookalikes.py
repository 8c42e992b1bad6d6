"""Find the corpus cases that have failed with a given signature."""

from collections.abc import Iterator

from packaging.specifiers import SpecifierSet

from adbench import locations
from adbench.cases.case import Variant
from adbench.cases.discovery import corpus_outline
from adbench.outcome import Outcome
from adbench.reading import Results
from adbench.row import Row

# These say how a result was judged, or how a job was stopped, and nothing of the cause.
_TELLING = (Outcome.CRASH, Outcome.ERROR)
# More than this many cases with one signature show that it names no bug.
_MOST_ALIKE = 3


def lookalikes(row: Row) -> Iterator[str]:
    """A sentence for each."""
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
            yield f"This looks like {case.id}, {_fate(variant)}: {case.source}"


def _fate(variant: Variant) -> str:
    ends = [
        (name, clause.version)
        for known in variant.known
        if known.certain
        for name, span in known.when.items()
        for clause in SpecifierSet(span)
        if clause.operator == "<"
    ]
    if ends and len(ends) == sum(known.certain for known in variant.known):
        return "fixed in {} {}".format(*ends[-1])
    seen = [n + span for known in variant.known if known.certain for n, span in known.when.items()]
    return (
        f"known on {' and '.join(dict.fromkeys(seen))}" if seen else "which fails on some machines"
    )
