"""The reference: what it catches, what it forgives, and where it declines to decide."""

import math
from dataclasses import replace

import numpy as np
import pytest
import scipy.special
from support.batch import make_job, run_batch
from support.jobs import run_job
from support.programs import NUMPY, numpy_value, random_table

from adbench.language.operations import OPERATIONS
from adbench.language.plan import make_plan
from adbench.language.schema import Computation
from adbench.reference import evaluation
from adbench.reference.evaluation import MAX_WORK, evaluate, evaluate_together
from adbench.reference.tolerance import Tolerance
from adbench.reference.written_once import WrittenOnce

ITERATIVE = ["eigvalsh", "svdvals", "sqrtm"]
MATRIX = "array([[3 + x, x * x, 0.2], [sin(x), 5, x], [0.3, 1 - x, 8 * x]])"


def once(function, x, transform=("grad",), expected=None, **keys):
    table = {"function": function, "transform": list(transform), "inputs": {"x": x}, **keys}
    return WrittenOnce(Computation.model_validate(table), Tolerance(), expected)


def outcome(computation, got):
    value = {"shape": list(np.shape(got)), "data": np.ravel(got).astype(float).tolist()}
    return computation.judge(value)[0].outcome


@pytest.mark.parametrize(
    ("function", "x", "got", "verdict"),
    [
        ("expm1(x)", -45.0, 0.0, "wrong"),
        ("expm1(x)", -45.0, math.exp(-45), "pass"),
        ("sum(expm1(x))", [-45.0, 20.0], [0.0, math.exp(20)], "wrong"),
        ("x * 1e-250", 1.0, 1.001e-250, "wrong"),
        ("sum(softmax(x))", [0.3, 1.0, -2.0], [1e-17, -6e-17, 0.0], "pass"),
        ("sum(softmax(x))", [0.3, 1.0, -2.0], [1e-10, 0.0, 0.0], "wrong"),
        ("log_softmax(x + array([0, 1, 3]))[1]", 0.5, -5.6e-17, "pass"),
        ("var(x)", [100.1, 100.2, 100.3], [-0.2 / 3, 0.0, 0.2 / 3], "pass"),
        ("var(x)", [100.1, 100.2, 100.3], [-0.2 / 3, 1e-11, 0.2 / 3], "wrong"),
        ("std(x)", [100.1, 100.2, 100.3], [-(6**-0.5), 0.0, 6**-0.5], "pass"),
        ("logsumexp(x) - mean(x)", [1000.1] * 3, [-1.8e-14] * 3, "pass"),
        ("logsumexp(x) - mean(x)", [1000.1] * 3, [1e-11] * 3, "wrong"),
        ("logaddexp(x[0], x[1]) - mean(x)", [1000.1] * 2, [2.8e-14] * 2, "pass"),
        ("logaddexp(x[0], x[1])", [1e17] * 2, [1.0, 1.0], "wrong"),
        ("qr_r([[3, 1, x], [4, 2, 1]])[0, 0]", 0.5, 1e-17, "pass"),
        ("qr_r([[3, 1, x], [4, 2, 1]])[0, 0]", 0.5, 1e-12, "wrong"),
        ("x[0]", [1.0, 2.0], [1.0, 1e-300], "wrong"),
        ("sin(x)", 1.0, math.nan, "nonfinite"),
        ("sin(x)", 1.0, [math.cos(1)], "wrong"),
        ("sqrt(relu(x))", -3.0, math.nan, "nonfinite"),
        ("where(x > 0, sqrt(x), 0)", -1.0, 0.0, "pass"),
        ("x * stop_gradient(x)", 3.0, 3.0, "pass"),
        # Just beside a kink, a tie or a pole.
        ("abs(x)", 1e-300, 1.0, "pass"),
        ("abs(x)", -1e-300, 1.0, "wrong"),
        ("abs(x - 1)", 1 + 2**-52, 0.0, "wrong"),
        ("max(x)", [1.0, 1 + 2**-52], [0.5, 0.5], "wrong"),
        ("max(x)", [1.0, 1.0, 2.0], [0.0, 0.0, 1.0], "pass"),
        ("1 / x", 1e-100, -1e200, "pass"),
        # Rounding can explain it, but it has no correct digit.
        ("sin((x + 1e17) - 1e17)", 1.0, 1.0, "inconclusive"),
        ("x * (1e17 + x - 1e17)", 1.0, 1.0, "inconclusive"),
        ("1e30 * (1 - x / x)", 0.3, 2.8e14, "inconclusive"),
        ("1e30 * (1 - x / x)", 0.3, 0.0, "inconclusive"),
    ],
)
def test_gradients(function, x, got, verdict):
    assert outcome(once(function, x), got) == verdict


@pytest.mark.parametrize(
    ("function", "x"),
    [
        *[(f"{name}(x)", 0.0) for name in ("abs", "sign", "relu", "sqrt", "log", "digamma")],
        ("sort(x)[0]", [1.0, 1.0]),
        ("1 / x", 0.0),
        ("log(x)", -1.0),
        ("arcsin(x)", 1.0),
        ("clip(x, 0, 1)", 1.0),
        ("maximum(x, 2 - x)", 1.0),
        ("where(x > 0, x, 0)", 0.0),
        ("sqrt(x * x)", 0.0),
        ("abs(x * 3 - 0.3)", 0.1),
        ("arctan2(x, -1)", 0.0),
        ("exp(x)", 1000.0),
        ("eigvalsh(x)[0]", [[2.0, 0.0], [0.0, 2.0]]),
        ("eigvalsh(x)[0]", [[0.0] * 3] * 3),
        ("sum(sqrtm(x))", [[-1.0, 0.0], [0.0, 2.0]]),
        ("norm(x)", [0.0, 0.0]),
        ("std(x)", [2.0, 2.0]),
        ("sum(inv(x))", [[1.0, 2.0], [2.0, 4.0]]),
        ("sum(cholesky(x))", [[1.0, 2.0], [2.0, 1.0]]),
    ],
)
@pytest.mark.parametrize("got", [0.0, math.nan])
def test_a_kink_a_pole_or_a_tie_is_inconclusive(function, x, got):
    assert outcome(once(function, x), np.full(np.shape(x), got)) == "inconclusive"


def test_a_stated_value_settles_a_kink_but_cannot_overrule_the_mathematics():
    kink = once("sum(abs(x))", [0.0, 2.0], expected=[0.0, 1.0])
    assert (outcome(kink, [0.0, 1.0]), outcome(kink, [1.0, 1.0])) == ("pass", "wrong")
    assert outcome(once("x * x", 2.0, expected=5.0), 4.0) == "broken"


def test_a_plain_value_at_a_kink_is_decided():
    assert (
        outcome(once("abs(x) + sign(x) + sqrt(x) + arccos(x + 0 * x)", 0.0, []), math.pi / 2)
        == "pass"
    )


def test_the_tolerance_follows_the_dtype():
    got = math.cos(1) * (1 + 1e-6)
    assert outcome(once("sin(x)", 1.0, dtype="float32"), got) == "pass"
    assert outcome(once("sin(x)", 1.0), got) == "wrong"


@pytest.mark.parametrize(
    "name",
    [
        n
        for n, e in OPERATIONS.items()
        if e.examples[0] == "f(a)" and n in NUMPY.keys() - {"stop_gradient"}
    ],
)
def test_each_second_derivative_agrees_with_differences_of_numpy(name):
    x, step = 1.6 if name == "arccosh" else 0.6, 1e-4
    low, middle, high = (numpy_value(f"{name}(x)", {"x": x + k * step}) for k in (-1, 0, 1))
    (curvature,) = once(f"{name}(x)", x, ["hessian"]).right.values
    assert curvature == pytest.approx((low - 2 * middle + high) / step**2, rel=1e-5, abs=1e-6)


@pytest.mark.parametrize(
    "function",
    [*(f"{name}({MATRIX})" for name in ITERATIVE), "betainc(2 + x, 3 * x, array([0.2, 1.5]) * x)"],
)
def test_what_is_found_by_iteration_agrees_with_scipy(function):
    low, middle, high = (numpy_value(function, {"x": 0.6 + k * 1e-4}).ravel() for k in (-1, 0, 1))
    for order, wanted in enumerate([middle, (high - low) / 2e-4, (low - 2 * middle + high) / 1e-8]):
        right = once(function, 0.6, ["jacfwd"] * order).right
        assert right.values == pytest.approx(wanted, rel=1e-5, abs=1e-5)
        assert max(right.slack) < 1e-6


@pytest.mark.julia
@pytest.mark.slow
def test_julia_and_jax_have_the_plain_values_of_those(julia_env, jax_env):
    tables = [{"function": f"{name}({MATRIX})", "inputs": {"x": 0.6}} for name in ITERATIVE]
    for environment in julia_env, jax_env:
        results = run_batch([make_job(table, environment) for table in tables])
        assert [finding.outcome for _, finding in results] == ["pass"] * 3


def test_several_inputs_are_joined_in_the_order_of_wrt():
    keys = {"inputs": {"x": 2.0, "y": [3.0, 5.0]}, "wrt": ["y", "x"]}
    assert once("x * x * sum(y)", None, **keys).right.values == [4, 4, 32]


def test_work_past_the_limit_is_inconclusive(monkeypatch):
    monkeypatch.setattr(evaluation, "MAX_WORK", 10)
    assert outcome(once("sum(sin(x))", [1.0] * 9), [0.0] * 9) == "inconclusive"


def test_a_wrong_plain_value_blames_no_derivative():
    assert once("sin(x)", 1.0).plain_fault({"shape": [], "data": [0.5]}).outcome == "broken"
    assert once("sin(x)", 1.0).plain_fault({"shape": [], "data": [math.sin(1)]}) is None


def test_a_plain_value_that_only_lost_its_tail_lets_the_derivative_be_judged():
    # https://github.com/jax-ml/jax/issues/40384
    assert once("log_softmax(x)[0]", [40.0, 0.0]).plain_fault({"shape": [], "data": [0.0]}) is None


def test_the_group_norm_is_right_on_jax(jax_env):
    # https://github.com/EnzymeAD/Enzyme.jl/issues/1869
    row = run_job("enzyme-1869-*", jax_env, "written-once")
    assert (row["outcome"], len(row["value"]), len(row["reference"])) == ("pass", 444, 444)


@pytest.mark.julia
def test_julia_is_not_blamed_for_raising_where_numpy_gives_nan(project, julia_env):
    toml = 'title = "t"\ncomputation = { function = "where(x > 0, sqrt(x), 0)", inputs.x = -1 }'
    assert run_job(project.write("c.toml", toml), julia_env)["outcome"] == "inconclusive"


@pytest.mark.julia
@pytest.mark.slow
def test_the_report_sets_both_frameworks_beside_the_reference(project, jax_env, julia_project):
    project.write("c.toml", 'title = "t"\ncomputation = { function = "x / 4", inputs.x = [1, 3] }')
    environments = ["--env", jax_env.command[0], "--env", julia_project]
    project.adbench("run", "c.toml", *environments, "--julia-bridge", "process")
    lines = [line.split() for line in project.adbench("report", "--full").stdout.splitlines()]
    start = lines.index(["c,", "element", "[0]"])
    reference, jax, enzyme = lines[start + 1 : start + 4]
    assert (reference[:2], enzyme[::2], jax[::2]) == (
        ["reference", "0.25"],
        ["enzyme", "0.25"],
        ["jax", "0.25"],
    )
    assert "jnp.array([1.0, 3.0]" in project.adbench("show", "c.toml").stdout


def test_points_that_are_evaluated_together_get_what_each_gets_alone():
    together = 0
    for seed in range(40):
        plan = make_plan(
            Computation.model_validate(random_table(seed, operations=list(OPERATIONS)))
        )
        moved = plan.inputs | {name: plan.inputs[name] + 2.0**-6 for name in plan.wrt}
        plans = [plan, replace(plan, inputs=moved)]
        for one, found in zip(plans, evaluate_together(plans, MAX_WORK), strict=True):
            if found:
                np.testing.assert_allclose(found.values, evaluate(one).values, 1e-15, 1e-300)
                together += 1
    assert together > 50


def test_the_rounding_of_a_badly_scaled_factorisation_is_not_wrong(jax_env):
    rows = [[2100.15, 2100, 2100], [42000, 42003, 42000], [42000, 42000, 42003]]
    root = {"function": "sqrtm(x)", "inputs": {"x": rows}}
    tall = {"x": [2100, 2100], "y": [42003, 42000], "z": [42000, 42003]}
    factor = {"function": "qr_r(stack([x, y, z]))", "transform": ["jvp"], "inputs": tall}
    jobs = [make_job(table | {"dtype": "float32"}, jax_env) for table in (root, factor)]
    assert {finding.outcome for _, finding in run_batch(jobs)} <= {"pass", "inconclusive"}


@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("gammainc", (100.0, 100.0)),
        ("gammainc", (45.0, 0.01)),
        ("gammainc", (0.3, 99.0)),
        ("betainc", (1.15, 45.0, 0.82)),
        ("betainc", (99.0, 2.0, 0.51)),
        ("betainc", (3.0, 0.2, 0.01)),
    ],
)
def test_the_incomplete_functions_have_scipys_value_where_their_series_could_cancel(name, point):
    inputs = dict(zip("abc", point, strict=False))
    plan = make_plan(Computation(function=f"{name}({', '.join(inputs)})", inputs=inputs))
    right = getattr(scipy.special, name)(*point)
    assert evaluate(plan).values == pytest.approx([right], rel=1e-12, abs=0)
