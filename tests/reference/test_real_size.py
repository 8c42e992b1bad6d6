"""Computations of real size and depth: a sharp check, the right party blamed, and limits kept."""

import threading
import tomllib
from pathlib import Path

import pytest
from support.batch import make_job, run_batch

from adbench.judging.computations import ComputationJudge
from adbench.language.schema import Computation
from adbench.process.supervisor import Bounds, Cancelled
from adbench.reference.tolerance import Tolerance
from adbench.reference.written_once import WrittenOnce

ON_JAX = {
    "zero-after-rotations-control": "pass",
    "det-hessian": "pass",
    "softmax-mask": "pass",
    "masked-attention": "pass",
    "rnn-50-steps": "pass",
    "logistic-map": "inconclusive",
}


def table(name):
    file = Path(__file__).parent / "cases" / f"{name}.toml"
    return tomllib.loads(file.read_text())["computation"]


def once(name, **tolerance):
    return WrittenOnce(Computation.model_validate(table(name)), Tolerance(**tolerance), None)


def judged(computation, data):
    return computation.judge({"shape": list(computation.right.shape), "data": data})[0]


def test_jax_is_not_blamed_for_rounding(jax_env):
    results = run_batch([make_job(table(name), jax_env) for name in ON_JAX])
    assert [finding.outcome for _, finding in results] == list(ON_JAX.values())


@pytest.mark.parametrize(
    ("name", "got", "outcome"),
    [
        ("zero-after-rotations", [0.0], "wrong"),
        ("error-through-solve", [5.961333044979256e-07], "wrong"),
        ("error-without-solve", [2.871669551041123e-07], "wrong"),
        ("focal-loss", [float("nan")], "nonfinite"),
        ("norm-overflow", [0.0, 0.0], "wrong"),
    ],
)
def test_what_jax_0_10_2_gives_is_caught(name, got, outcome):
    assert judged(once(name), got).outcome == outcome


def test_the_truth_is_kept_however_wide_the_tolerance():
    assert once("zero-after-rotations").right.values == pytest.approx([123033.77])
    assert abs(once("logistic-map").right.values[0]) > 1e20


@pytest.mark.parametrize("name", ["saturated-layer", "confident-cross-entropy"])
def test_an_error_below_the_rounding_of_the_whole_is_named_and_can_be_accepted(name):
    got = list(once(name).right.values)
    got[got.index(min(got, key=abs))] += 7e-8
    finding = judged(once(name), got)
    assert finding.outcome == "wrong"
    assert "below rounding beside the whole result" in finding.message
    assert judged(once(name, normwise=True), got).outcome == "pass"


def test_an_overflow_in_the_plain_value_is_the_frameworks():
    finding = once("norm-overflow").plain_fault({"shape": [], "data": [float("inf")]})
    assert finding.outcome == "nonfinite"


def test_an_exception_is_the_frameworks_unless_a_derivatives_plain_value_raises(jax_env):
    exception = {"types": ["TypeError"], "message": "no"}
    for transform in [], ["vmap"]:
        job = make_job({"function": "x", "inputs": {"x": [1]}, "transform": transform}, jax_env)
        judge = ComputationJudge(job.variant.once, job.framework, job.bounds)
        assert judge.exception(exception, "run", required=False) is None
    assert judge.exception(exception, "plain", required=False).outcome == "broken"


def test_a_large_reference_obeys_the_time_limit_and_cancelling():
    judge = ComputationJudge(once("large-eigvalsh"), None, Bounds(0.01, 2**32))
    finding, _ = judge.value({"shape": [], "data": [0.0]})
    assert (finding.outcome, "--timeout" in finding.message) == ("inconclusive", True)
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(Cancelled):
        ComputationJudge(once("large-eigvalsh"), None, Bounds(60, 2**32), cancel).reference()
