"""A `run` that returns a pytree, and an `expected` of the same form."""

import subprocess
import sys
from collections import namedtuple
from dataclasses import dataclass, field

import numpy as np
import pytest
from support.jobs import JULIA, make_job, run_job

from adbench.cases.discovery import find_cases
from adbench.errors import UsageError
from adbench.judging.trees import compare_tree
from adbench.reference.tolerance import Tolerance
from adbench.triage.standalone import standalone
from adbench.worker.values import tree

Pair = namedtuple("Pair", "left right")


@dataclass
class Layer:
    weight: object
    activation: object = np.tanh
    bias: object = None
    width: int = field(default=3, metadata={"static": True})


RESULT = {"layers": [Layer(np.eye(2)), Layer(None)], "pair": Pair(1.0, (np.ones(2), 5))}
RIGHT = {"pair": {"right": [[1, 1], 5], "left": 1}, "layers": [{"weight": [[1, 0], [0, 1]]}, {}]}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, ""),
        ({"pair": {"right": [[1, 2], 5], "left": 1}}, "in pair.right.0: got 1.0, expected 2.0 at"),
        ({"pair": {"left": 1}}, "in pair: got the parts left, right, expected the parts left"),
        ({"layers": [{"weight": [1, 0, 0, 1]}]}, "in layers.0.weight: got shape [2, 2]"),
    ],
)
def test_every_array_of_a_tree_is_compared_and_named(change, words):
    finding = compare_tree(tree(RESULT), RIGHT | change, Tolerance())
    assert finding.outcome == ("wrong" if words else "pass")
    assert finding.message.startswith(words)


@pytest.mark.parametrize(
    ("table", "words"), [("{}", "no number"), ('{ w = "1" }', "w: '1' is not")]
)
def test_a_table_that_checks_nothing_is_refused(project, table, words):
    with pytest.raises(UsageError, match=words):
        find_cases([str(project.case("def run(): pass", f"expected = {table}"))])


EXPECTED = "expected = { w = [2, 4], inner = [{ b = 1 }] }\nvariants.off.expected.w = [2, 5]"
PYTHON_CASE = """
    import jax, jax.numpy as jnp
    def run():
        loss = lambda p: jnp.sum(p["w"] ** 2) + p["inner"][0]["b"]
        return jax.grad(loss)({"w": jnp.array([1.0, 2.0]), "inner": [{"b": 0.0}]})
"""
JULIA_CASE = 'run() = (w = [2.0, 4.0], inner = [Dict("b" => 1.0)], name = "x", none = nothing)'


@pytest.mark.parametrize("language", ["jax", pytest.param("julia", marks=pytest.mark.julia)])
def test_a_tree_is_judged_in_a_job_and_in_its_export(project, request, language):
    environment = request.getfixturevalue(f"{language}_env")
    code, suffix, runner = PYTHON_CASE, ".py", sys.executable
    if language == "julia":
        code, suffix, runner = JULIA_CASE, ".jl", JULIA
    case = project.case(code, EXPECTED, suffix=suffix)
    row = run_job(case, environment, "off")
    assert row["message"] == "in w: got 4.0, expected 5.0 at [1]; 1 of 2 differ"
    assert (row["value"], row["reference"]) == ([1, 2, 4], [1, 2, 5])
    script = project.write(f"alone{suffix}", standalone(make_job(case, environment, "off")))
    done = subprocess.run([runner, script], capture_output=True, text=True)
    assert "got 4.0, expected 5.0" in done.stderr
