"""The check's verdicts and places. `benchmarks/check.py` has larger models."""

import json
import linecache
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.jobs import run_job

HERE = Path(__file__).parent


def findings(python, script):
    """In one process of their own, since a framework's threads would not survive our forks."""
    variables = {**os.environ, "PYTHONPATH": str(HERE.parents[1]), "JAX_PLATFORMS": "cpu"}
    return json.loads(subprocess.check_output([python, HERE / script], env=variables))


def assert_as_expected(report):
    for name, (outcome, words, found) in report.items():
        assert (found["outcome"], words in found["message"]) == (outcome, True), (name, found)
        if fault := found["fault"]:
            assert "# fault" in linecache.getline(fault["file"], fault["line"]), name


@pytest.mark.slow
def test_jax():
    assert_as_expected(findings(sys.executable, "jax_models.py"))


@pytest.mark.torch
def test_torch():
    python = Path(os.environ["ADBENCH_TEST_TORCH"], "bin/python")
    assert_as_expected(findings(python, "torch_models.py"))


def test_in_python_a_fault_raises_and_doubt_warns():
    code = """if True:
        import adbench, jax.numpy as jnp, numpy as np
        adbench.check(jnp.sin, np.ones(2))
        adbench.check(lambda x: x * np.random.rand(), 1.0)
        adbench.check(lambda x: jnp.linalg.norm(x) ** 2, jnp.zeros(2))
    """
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "<string>:4: RuntimeWarning: adbench.check: inconclusive: two calls" in error
    assert "AssertionError: nonfinite" in error and "looks like jax-21723" in error


@pytest.mark.enzyme
@pytest.mark.parametrize(
    ("function", "outcome", "leaves"),
    [
        ("sound", "pass", None),
        ("wrong_rule", "wrong", ["p.gain"]),
        ("not_finite", "nonfinite", ["p.layer.bias"]),
    ],
)
def test_enzyme(project, enzyme_env, function, outcome, leaves):
    code = (HERE / "enzyme_models.jl").read_text()
    row = run_job(project.case(code, f'check.function = "{function}"', suffix=".jl"), enzyme_env)
    assert row["outcome"] == outcome, row["message"]
    extra = json.loads(row["extra"])
    assert extra["check"].get("leaves") == leaves
    if outcome == "nonfinite":
        assert "# fault" in code.splitlines()[extra["fault"]["line"] - 1]
