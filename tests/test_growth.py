import pytest

from adbench.cases.schema import Ladder, Repetition
from adbench.growth import judge_ladder, measure_leak

LADDER = Ladder(parameter="n", sizes=[1, 25, 50, 100, 200], max_exponent=1.25)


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
    points = [{"at": n, "cpu_s": cost} for n, cost in zip(LADDER.sizes[1:], costs, strict=True)]
    assert judge_ladder(points, LADDER, slowdown).outcome == outcome


def test_a_leak_that_comes_in_steps_is_seen_and_the_nearer_death_is_forecast():
    points = [{"at": n, "rss_bytes": n // 4 * 4 * 10**6, "mappings": n} for n in range(17)]
    leak = measure_leak(points, Repetition(), mapping_limit=65530, memory_bytes=10**9)
    assert leak.dies_of == "memory"
    assert leak.dies_at == pytest.approx(1000, rel=0.2)
