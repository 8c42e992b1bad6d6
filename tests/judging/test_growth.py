import pytest

from adbench.cases.schema import Ladder, Repetition
from adbench.judging.growth import judge_ladder, judge_leak, measure_leak

STANDARD_RELEASES = Ladder(parameter="n", sizes=[1, 25, 50, 100, 200], max_exponent=1.25)


@pytest.mark.parametrize(
    ("costs", "slowdown", "outcome"),
    [
        # Measured on JAX 0.4.28, in one jit and in layers.
        ([2.1, 5.4, 15.0, 65.2], 1, "superlinear"),
        ([2.1, 5.7, 11.6, 22.9], 1, "pass"),
        # A linear cost, on a machine that became twice as slow half-way.
        ([1, 2, 8, 16], 2, "inconclusive"),
        ([2.1, 5.4, 15.0, 65.2], 1.5, "superlinear"),
        ([1e-5, 1e-4, 1e-3, 1e-2], 1, "inconclusive"),
    ],
)
def test_ladders(costs, slowdown, outcome):
    points = [
        {"at": n, "cpu_s": cost} for n, cost in zip(STANDARD_RELEASES.sizes[1:], costs, strict=True)
    ]
    assert judge_ladder(points, STANDARD_RELEASES, slowdown).outcome == outcome


def test_a_leak_that_comes_in_steps_is_seen_and_the_nearer_death_is_forecast():
    points = [{"at": n, "rss_bytes": n // 4 * 4 * 10**6, "mappings": n} for n in range(17)]
    leak = measure_leak(points, Repetition(), mapping_limit=65530, memory_bytes=10**9)
    assert leak.dies_of == "memory"
    assert leak.dies_at == pytest.approx(1000, rel=0.2)


# Measured on a busy machine with JAX 0.10.2, in a loop that keeps nothing.
DRIFT = [0, 0.1, 5.2, 6.5, 7.7, *[7.8] * 4, 7.9, *[9.0] * 4, *[9.7] * 3]


@pytest.mark.parametrize(
    ("megabytes", "mappings", "outcome", "signature"),
    [
        (DRIFT, 0, "inconclusive", None),
        (DRIFT, 1, "leak", "leak: mappings"),
        ([10 * size for size in DRIFT], 0, "leak", "leak: memory"),
        ([0.15 * n for n in range(17)], 0, "leak", "leak: memory"),
        ([0.05 * n for n in range(17)], 0, "pass", None),
    ],
)
def test_a_few_small_steps_are_not_called_a_leak(megabytes, mappings, outcome, signature):
    points = [
        {"at": n, "rss_bytes": (242 + size) * 1e6, "mappings": mappings * n}
        for n, size in enumerate(megabytes)
    ]
    leak = measure_leak(points, Repetition(), mapping_limit=65530, memory_bytes=10**9)
    finding = judge_leak(leak, Repetition())
    assert (finding.outcome, finding.signature) == (outcome, signature)
    assert signature is None or leak.dies_of in signature
