"""Real Enzyme-JAX, from the environment that ADBENCH_TEST_ENZYME_JAX names."""

import os
import sys

import pytest
from support.batch import explain, make_job, run_batch
from support.jobs import prepare
from support.programs import EVERYDAY, OPERATORS, random_table

from adbench.cases.discovery import find_cases
from adbench.errors import HarnessError
from adbench.frameworks.lowering import Unsupported
from adbench.frameworks.registry import frameworks
from adbench.frameworks.targets import parse_targets
from adbench.language.plan import make_plan
from adbench.language.schema import Computation

PATH = os.environ.get("ADBENCH_TEST_ENZYME_JAX", "")


@pytest.fixture(scope="module")
def enzyme_jax_env(cache):
    return prepare("enzyme-jax", PATH)


@pytest.mark.enzyme_jax
def test_random_programs_and_the_loops_have_the_references_derivative(enzyme_jax_env):
    unsound = "sort stop_gradient prod cumsum cumprod inv cholesky qr_r arcsin arcsinh".split()
    unsound += ["Set", "AddAt"]  # found-enzyme-jax-slice-update
    operations = [name for name in EVERYDAY + OPERATORS if name not in unsound]
    tables = [random_table(seed, operations=operations) for seed in range(8)]
    inputs = {"x": {"shape": [2, 2]}, "c": 0.5, "y": {"shape": [2, 3], "seed": 1}}
    tables += [
        {"function": "sin(x[..., :1] * y) * c", "inputs": inputs, "wrt": ["y", "x"], "transform": t}
        for t in (["vmap", "jacrev"], ["jacfwd"], ["vjp", "vjp"], ["jit", "vmap"])
    ]
    jobs = [make_job(table, enzyme_jax_env) for table in tables]
    pairs = zip(jobs, run_batch(jobs), strict=True)
    assert [explain(job, found) for job, (_, found) in pairs if found.outcome != "pass"] == []


@pytest.mark.enzyme_jax
def test_it_is_enzyme_that_takes_each_derivative(enzyme_jax_env):
    # JAX has a rule for tan, and Enzyme-JAX 0.0.16 has none.
    transforms = [["jvp"], ["grad"], ["jacfwd"], ["jacrev"], ["jit", "hessian"]]
    tables = [{"function": "tan(x)", "inputs": {"x": 0.5}, "transform": t} for t in transforms]
    for _, finding in run_batch([make_job(table, enzyme_jax_env) for table in tables]):
        assert finding.outcome == "error" and "stablehlo.tan" in finding.signature


@pytest.mark.enzyme_jax
def test_its_crash_and_its_lost_gradient_are_reproduced_warm(project):
    project.adbench("run", "found-enzyme-jax-*", "--env", f"enzyme-jax:{PATH}")
    rows = [row for row in project.rows() if row["variant"] == "default"]
    assert {(row["verdict"], row["start"]) for row in rows} == {("reproduced", "warm")}
    outcomes = {row["case_id"].removeprefix("found-enzyme-jax-"): row["outcome"] for row in rows}
    assert (outcomes["sort-segfault"], outcomes["clipped-gather"]) == ("crash", "wrong")


def test_the_probe_refuses_a_wrapper_that_leaves_the_derivative_to_jax(project):
    project.write("site/enzyme_ad/jax.py", "def enzyme_jax_ir(): return lambda f: f")
    launcher = f'#!/bin/sh\nPYTHONPATH="{project.path}/site" exec "{sys.executable}" "$@"\n'
    project.write("python", launcher).chmod(0o755)
    with pytest.raises(HarnessError, match="Enzyme does not take the derivatives"):
        prepare("enzyme-jax", project.path / "python")


@pytest.mark.parametrize(
    ("function", "transform"), [("x * stop_gradient(x)", ["jvp"]), ("sin(x)", ["jvp", "vmap"])]
)
def test_what_would_be_blamed_on_it_unfairly_is_unsupported(function, transform):
    table = {"function": function, "transform": transform, "inputs": {"x": {"shape": [300]}}}
    with pytest.raises(Unsupported):
        frameworks()["enzyme-jax"].lower(make_plan(Computation.model_validate(table)))


def test_the_first_pin_and_the_imports_tell_it_from_jax(project):
    targets = parse_targets(["enzyme-ad==0.0.16,jax==0.10.2", "jax==0.10.2,enzyme-ad==0.0.16"])
    assert [target.framework.name for target in targets] == ["enzyme-jax", "jax"]
    script = project.write("s.py", "import jax\nfrom enzyme_ad.jax import enzyme_jax_ir")
    assert find_cases([str(script)])[0].frameworks == ["enzyme-jax"]
