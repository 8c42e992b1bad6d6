"""The part of a hunt that `--only` and `--shard` leave."""

import hashlib
from collections.abc import Iterable, Sequence

from adbench.errors import UsageError
from adbench.hunt.probes import ingredients_of
from adbench.language.examples import examples_of
from adbench.language.operations import OPERATIONS, public_name
from adbench.language.parser import parse
from adbench.language.vocabulary import ALIASES
from adbench.tomlfile import suggest


class Scope:
    def __init__(self, only: Sequence[str], shard: tuple[int, int]) -> None:
        known = {public_name(key) for key in OPERATIONS}
        self.only = {ALIASES.get(name.strip().lower(), name.strip().lower()) for name in only}
        self._shard = shard
        if unknown := self.only - known:
            hint = suggest(min(unknown), sorted(known))
            hint = hint if hint.endswith("?") else "docs/functions.md lists them"
            raise UsageError(f"--only: there is no operation {min(unknown)!r}; {hint}")

    def operations(self) -> list[str]:
        """Keys of the table. Those that others are made of come first."""

        def complexity(key: str) -> int:
            example = examples_of(key)[0]
            return len(ingredients_of(parse(example.function, example.shapes)))

        names = {key: public_name(key) for key in OPERATIONS}
        keys = (key for key, name in names.items() if self.wants([name]) and self.owns(name))
        return sorted(keys, key=complexity)

    def wants(self, operations: Iterable[str]) -> bool:
        """Whether `--only` allows a program with these operations."""
        return not self.only or not self.only.isdisjoint(operations)

    def owns(self, name: str) -> bool:
        """Whether what has this name falls to this shard."""
        digest = hashlib.sha256(name.encode()).digest()
        return int.from_bytes(digest) % self._shard[1] == self._shard[0] - 1
