"""Seeded random programs mean the same in NumPy, the reference, JAX and Julia."""

import numpy as np
import pytest
from support.batch import explain, make_job, run_batch
from support.programs import IN_NUMPY, OPERATORS, numpy_value, random_table

from adbench.language.plan import make_plan
from adbench.language.schema import Computation
from adbench.reference.answer import answer
from adbench.reference.tolerance import Tolerance


def assert_all_pass(jobs):
    findings = [finding for _, finding in run_batch(jobs)]
    pairs = zip(jobs, findings, strict=True)
    assert [explain(j, f) for j, f in pairs if f.outcome not in ("pass", "inconclusive")] == []
    assert sum(finding.outcome == "pass" for finding in findings) >= 0.9 * len(jobs)


def test_the_reference_has_numpys_plain_value():
    for seed in range(250):
        table = random_table(seed, [[]], IN_NUMPY + 3 * OPERATORS, ["float64"])
        right = answer(make_plan(Computation.model_validate(table)), Tolerance())
        wanted = numpy_value(table["function"], table["inputs"])
        assert right.shape == wanted.shape, table
        np.testing.assert_allclose(right.values, wanted.ravel(), 1e-9, 1e-12, err_msg=str(table))


@pytest.mark.slow
def test_jax_has_the_references_plain_value_and_derivative(jax_env):
    assert_all_pass([make_job(random_table(seed), jax_env) for seed in range(16)])


@pytest.mark.julia
@pytest.mark.slow
def test_julia_has_the_references_plain_value(julia_env):
    assert_all_pass([make_job(random_table(seed, [[], ["vmap"]]), julia_env) for seed in range(40)])
