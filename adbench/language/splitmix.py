"""SplitMix64: the source of seeded inputs, tangents and cotangents. It must never change."""

from collections.abc import Iterator

_MASK = 2**64 - 1


def splitmix64(seed: int) -> Iterator[int]:
    state = seed & _MASK
    while True:
        state = (state + 0x9E3779B97F4A7C15) & _MASK
        mixed = ((state ^ state >> 30) * 0xBF58476D1CE4E5B9) & _MASK
        mixed = ((mixed ^ mixed >> 27) * 0x94D049BB133111EB) & _MASK
        yield mixed ^ mixed >> 31


def uniform(seed: int, count: int, low: float, high: float) -> list[float]:
    words = splitmix64(seed)
    return [low + (high - low) * ((next(words) >> 11) / 2**53) for _ in range(count)]
