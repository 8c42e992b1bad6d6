"""What a hunt tries, and in what order: first what has most often found a failure."""

import hashlib
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from adbench.errors import UsageError
from adbench.language.dtypes import HALF_TYPES
from adbench.language.examples import Example, examples_of
from adbench.language.operations import OPERATIONS, public_name
from adbench.language.parser import parse
from adbench.language.points import Point, points_of
from adbench.language.schema import Computation
from adbench.language.vocabulary import ALIASES
from adbench.tomlfile import suggest

_MOST_POINTS = 70


@dataclass(frozen=True)
class Mode:
    # Outermost first.
    transform: tuple[str, ...]
    dtype: str = "float64"
    # Whether each argument gets a program of its own.
    one_by_one: bool = False


# Each round has the modes for an operation's first example, and those for its others.
ROUNDS: Sequence[tuple[Sequence[Mode], Sequence[Mode]]] = [
    ([Mode(()), Mode(("vjp",), one_by_one=True)], []),
    ([Mode((), "float32"), Mode(("vjp",), "float32"), Mode(("jvp",)), Mode(("jvp", "vjp"))], []),
    ([], [Mode(("vjp",))]),
    (
        [Mode(("vjp", "vjp"), one_by_one=True), Mode(("jvp", "jvp")), Mode(("jvp",), "float32")],
        [Mode(()), Mode(("jvp",), one_by_one=True)],
    ),
    (
        [Mode(("vjp",), dtype) for dtype in HALF_TYPES] + [Mode(("jvp", "jvp", "vjp"))],
        [Mode(("vjp",), "float32"), Mode(("jvp", "vjp"))],
    ),
]


@dataclass(frozen=True)
class Probe:
    """One program, which is compiled once and tried at each of its points."""

    example: Example
    transform: tuple[str, ...]
    dtype: str
    wrt: tuple[str, ...]
    points: Sequence[Point]

    def at(self, inputs: Mapping[str, Any]) -> Computation:
        return Computation(
            function=self.example.function,
            transform=list(self.transform),
            wrt=[] if self.wrt == tuple(inputs)[:1] else list(self.wrt),
            dtype=self.dtype,
            inputs=dict(inputs),
        )


def choose_operations(names: Sequence[str], shard: tuple[int, int]) -> list[str]:
    """Those that others are made of come first, so that a cause is named where it lies."""
    known = {public_name(key) for key in OPERATIONS}
    wanted = {ALIASES.get(name.strip().lower(), name.strip().lower()) for name in names}
    if unknown := wanted - known:
        hint = suggest(min(unknown), sorted(known))
        hint = hint if hint.endswith("?") else "docs/functions.md lists them"
        raise UsageError(f"--only: there is no operation {min(unknown)!r}; {hint}")

    def is_ours(name: str) -> bool:
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()) % shard[1]
        return name in (wanted or known) and number == shard[0] - 1

    keys = [key for key in OPERATIONS if is_ours(public_name(key))]
    return sorted(keys, key=lambda key: len(ingredients(examples_of(key)[0])))


def ingredients(example: Example) -> set[str]:
    """The other operations that an example uses, or is defined by."""
    found, programs = set(), [parse(example.function, example.shapes)]
    while programs:
        for node in programs.pop().nodes():
            programs += [node.definition] if node.definition else []
            found.add(node.op)
    names = {public_name(key) for key in found & OPERATIONS.keys()}
    return names - {public_name(example.operation)}


def probes_of(operation: str, round_number: int, seed: int, *, jit: bool) -> Iterator[Probe]:
    first, others = ROUNDS[round_number]
    for number, example in enumerate(examples_of(operation)):
        varying = [name for name, domain in example.domains.items() if domain.kind != "index"]
        gives_number = not parse(example.function, example.shapes).result.shape
        for mode in others if number else first:
            rng = random.Random(f"{seed} {operation} {number} {mode.dtype}")
            points = points_of(example, mode.dtype, rng)
            kept = rng.sample(range(1, len(points)), min(len(points), _MOST_POINTS) - 1)
            points = [points[n] for n in sorted([0, *kept])]
            transform = mode.transform
            if gives_number and transform[-1:] == ("vjp",):
                transform = (*transform[:-1], "grad")
            for wrt in [[name] for name in varying] if mode.one_by_one else [varying]:
                yield Probe(example, ("jit",) * jit + transform, mode.dtype, tuple(wrt), points)
