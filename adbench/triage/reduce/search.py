"""Greedy search: take the first proposal that still fails, until none does."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Generic, TypeVar

from adbench.engine.threads import run_parallel

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Proposal(Generic[Subject]):
    subject: Subject
    # Names the edit itself, so that one that was refused is not tried again after each success.
    edit: Hashable
    # The edit should leave a wrong value wrong by about as much, or it has found another bug.
    keeps_error: bool = False


Pass = Callable[[Subject], Iterable[Proposal[Subject]]]


def search(
    start: Subject,
    passes: Sequence[Pass[Subject]],
    size: Callable[[Subject], tuple[int, ...]],
    accepts: Callable[[Subject, Proposal[Subject], threading.Event], bool],
    workers: int,
    deadline: float | None,
) -> Iterator[Subject]:
    """Yield each smaller subject that is accepted. Raises `TimeoutError` at the deadline."""
    best, tried = start, set[str]()

    def improve(propose: Pass[Subject], refused: set[Hashable]) -> Subject | None:
        found: list[Subject] = []

        def untried() -> Iterator[Proposal[Subject]]:
            for proposal in propose(best):
                if proposal.edit in refused or repr(proposal.subject) in tried:
                    continue
                if size(proposal.subject) < size(best):
                    tried.add(repr(proposal.subject))
                    yield proposal

        def perform(proposal: Proposal[Subject], cancel: threading.Event) -> None:
            if accepts(best, proposal, cancel):
                found.append(proposal.subject)
                tried.discard(repr(proposal.subject))
            else:
                refused.add(proposal.edit)

        run_parallel(takewhile(lambda _: not found, untried()), workers, perform, deadline)
        return min(found, key=size, default=None)

    while True:
        before = best
        for propose in passes:
            refused: set[Hashable] = set()
            while (smaller := improve(propose, refused)) is not None:
                best = smaller
                yield best
        if best is before:
            return
