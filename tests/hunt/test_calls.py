"""`hunt --in`, on small libraries whose sound functions invite a false alarm."""

import json
import os
import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from packaging.version import Version

from adbench.environments.release import Release
from adbench.errors import UsageError
from adbench.frameworks.registry import frameworks
from adbench.frameworks.targets import parse_targets
from adbench.hunt.calls.target import Target
from adbench.hunt.causes import Cause
from adbench.worker.calls.domains import keeps_sizes
from adbench.worker.calls.points import points

ON_JAX = '''
import jax, jax.numpy as jnp

def _length(v):
    return jnp.sqrt((v * v).sum(-1))

def energy(v):
    """>>> energy(jnp.array([3.0, 4.0]))"""
    return _length(v) ** 2

def gap(a, b):
    return _length(a - b) ** 2

def middle(v):
    """>>> middle(jnp.array([3.0, 1.0, 2.0]))"""
    return jnp.median(v) + _length(v)

def boxed(v, low, high):
    """>>> boxed(jnp.array([1.5, 2.5]), jnp.array([-1.5, -0.5]), jnp.array([2.0, 3.0]))"""
    return jnp.clip(v, low, high)

def unused(v):
    return v
'''
WITH_SETTINGS = '''
import jax, jax.numpy as jnp

def branch(v, which):
    """>>> branch(jnp.array([1.0, 2.0]), 1)"""
    if isinstance(which, int):
        return 2 * v if which else jnp.sqrt(-v)
    return jnp.where(which, 2 * v, jnp.sqrt(-v))

@jax.custom_jvp
def _double(a):
    return 2 * a

_double.defjvps(lambda t, _, a: t * jnp.full(a.shape[-1], 2.0))

def double(a):
    """
    >>> with jax.numpy_rank_promotion("raise"):
    ...     double(jnp.eye(2))
    """
    return _double(a)
'''
TESTS = """
import jax, jax.numpy as jnp
from shapes import gap

def test_gap():
    rows = jnp.arange(6.0).reshape(2, 3)
    assert jax.jit(jax.vmap(gap))(rows, -rows).shape == (2,)
"""
ON_TORCH = '''
import os, socket, torch

def _rule(g):
    return g if g.is_contiguous() else 2 * g

class _Copy(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x.clone())
    backward = staticmethod(lambda context, g: _rule(g))

def copy(v):
    """>>> copy(torch.rand(3))"""
    return _Copy.apply(v)

class Shrink(torch.nn.Module):
    """>>> torch.vmap(Shrink(0.0))(torch.rand(2, 3))"""
    def __init__(self, width):
        super().__init__()
        self.width = width
    def forward(self, x):
        return torch.nn.functional.softshrink(x, self.width)

def dies(v):
    """>>> dies(torch.rand(3))"""
    return os.abort() if (v == 1).all() else 2 * v

def factor(a):
    """>>> factor(torch.tensor([[2.0, 1.0], [1.0, 3.0]]))"""
    return torch.linalg.cholesky(a)

def normalised(x):
    """>>> normalised(torch.rand(2, 3))"""
    return torch.native_layer_norm(x, [3], None, None, 1e-5)

def rounded(x):
    """Rounds, with a straight-through gradient.

    >>> rounded(torch.rand(3))
    """
    return x + (x.round() - x).detach()

def sizes(area, ratio):
    """>>> sizes(torch.tensor([5.3]), torch.tensor([2.0]))"""
    return (area * ratio).sqrt().nan_to_num().round()

def rebuilt(v):
    """>>> rebuilt(torch.rand(3))"""
    return torch.nn.Parameter(2 * v)

class _Scale(torch.autograd.Function):
    @staticmethod
    def forward(context, x, n):
        context.n = n
        return x * n
    backward = staticmethod(lambda context, g: (g * context.n.abs(), None))

def scale(x, factor):
    """>>> scale(torch.rand(2), torch.tensor([2, 3]))"""
    return _Scale.apply(x, factor)

def steep(v):
    """Its slope is too large for float16.

    >>> steep(torch.tensor([0.001, 0.002]))
    """
    return 1 / v

def turn(v):
    """>>> turn(torch.rand(3))"""
    return ((v * v).sum() + 1e-12).sqrt().cos()

class Steer(torch.nn.Module):
    """>>> Steer(torch.rand(3))(torch.rand(3))"""
    def __init__(self, start):
        super().__init__()
        self.weight = torch.nn.Parameter(start)
    def forward(self, x):
        return self.weight * x

def fake_quantize(x):
    """>>> fake_quantize(torch.rand(3))"""
    return torch.fake_quantize_per_tensor_affine(x, 0.1, 0, -128, 127)

def fetched(x):
    """>>> fetched(torch.rand(3))"""
    return x * len(socket.getaddrinfo("localhost", 0))
'''


def record(project):
    return json.loads((project.path / "found/hunt.json").read_text())


@pytest.mark.slow
def test_one_cause_is_one_finding_which_fails_a_strict_hunt_once(project):
    project.write("shapes.py", ON_JAX)
    project.write("tests/test_shapes.py", TESTS)
    hunt = ["hunt", "--in", "shapes", "--tests", "tests", "--output", "found", "--strict"]
    assert "Never called: 1 (shapes.unused)" in project.adbench(*hunt, status=1).stdout
    (finding,) = (found := record(project))["findings"]
    assert {finding["function"], *finding["also_in"]} == {"shapes.energy", "shapes.gap"}
    assert (finding["outcome"], finding["fault_of"], finding["fault"]["line"]) == (
        "nonfinite",
        "library",
        5,
    )
    assert found["coverage"]["shapes"]["checked"] == [
        "shapes.boxed",
        "shapes.energy",
        "shapes.gap",
        "shapes.middle",
    ]
    project.adbench("run", "found")
    assert [row["verdict"] for row in project.rows()] == ["reproduced"]

    project.write("shapes.py", "\n\n" + ON_JAX)
    project.adbench(*hunt, "--only", "energy")
    assert len(record(project)["findings"]) == 1


@pytest.mark.slow
def test_integers_are_traced_and_the_callers_options_are_kept(project):
    project.write("modes.py", WITH_SETTINGS)
    project.adbench("hunt", "--in", "modes", "--output", "found", "-j", "1")
    findings = {x["function"]: x["outcome"] for x in record(project)["findings"]}
    assert findings == {"modes.branch": "nonfinite", "modes.double": "error"}


@pytest.mark.torch
def test_settings_crashes_and_the_frameworks_own_faults(project):
    project.write("layers.py", ON_TORCH)
    where = f"torch:{os.environ['ADBENCH_TEST_TORCH']}"
    hunt = "hunt", "--in", "layers", "--output", "found", "--env", where, "-j", "1"
    with project.start(*hunt) as process:
        # The rounds that compile take minutes.
        assert any("Found" in line and "layers.turn" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate()
    findings = {x["function"]: (x["outcome"], x["fault_of"]) for x in record(project)["findings"]}
    assert findings == {
        "layers.Shrink": ("wrong", "framework"),
        "layers.dies": ("crash", None),
        "layers.copy": ("wrong", None),
        "layers.rebuilt": ("wrong", "library"),
        "layers.scale": ("wrong", "library"),
        "layers.turn": ("nonfinite", "library"),
    }
    (half,) = (x for x in record(project)["findings"] if x["dtype"] == "float16")
    assert (half["function"], half["label"]) == ("layers.turn", "accuracy_loss")
    coverage = record(project)["coverage"]["layers"]
    assert {"layers.factor", "layers.normalised", "layers.Steer"} <= {*coverage["checked"]}
    assert coverage["never_called"] == ["layers.fetched"]


def printed_by(code, expression, definitions=(), function="jax.numpy.sum", **data):
    """The code is given a recorded `call`."""
    call = {"function": function, "expression": expression, "data": data, "wrt": [*data]}
    call |= {"imports": ["import jax", "import jax.numpy as jnp"], "definitions": [*definitions]}
    call |= {"switches": {}, "dtype": "float32", "types": dict.fromkeys(data, "float32")}
    done = subprocess.run([sys.executable, "-c", f"{call=}{code}"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def reports_of(*given, **data):
    code = """
import json
from adbench.worker.calls.alarms import Alarms
from adbench.worker.calls.trials import Trial

reports = []
Trial(call, "jax", "", [], Alarms(lambda **x: reports.append(x), lambda: None, set()), 0).run()
print(json.dumps(reports))
"""
    return json.loads(printed_by(code, *given, **data))


def test_a_mask_that_is_kept_as_floats_is_not_accused_of_a_missing_gradient():
    code = """
from adbench.worker.calls.accusing import accusation
from adbench.worker.calls.programs import Program

program, wrt = Program(call, "jax"), call["wrt"]
print(program.failure(program.data, wrt, 1).kind, accusation(program, program.data, wrt, 1))
"""
    data = {"x": "jnp.array([1.0, 2.0])", "padding": "jnp.full(2, 0.9)"}
    assert printed_by(code, "x * padding.astype(int) + x", **data) == "missing gradient None\n"


RULES = [
    "stairs = jax.custom_jvp(lambda x: jnp.round(x))",
    "stairs.defjvps(lambda t, *_: t)",
    "square = jax.custom_jvp(lambda x: x * x)",
    "square.defjvps(lambda t, _, x: t * x)",
]


def test_a_rule_that_is_meant_excuses_only_its_own_argument():
    pair = "jnp.array([1.2, 2.3])"
    reports = reports_of("stairs(x) + square(y)", RULES, x=pair, y=pair)
    assert {(*x["alarm"]["wrt"], x["alarm"]["outcome"]) for x in reports[:-1]} == {("y", "wrong")}


def test_a_term_that_the_docstring_adds_to_the_gradient_is_meant():
    words = "jnp.square.__doc__ = 'A penalty is added to the gradient.'"
    (report,) = reports_of("square(x)", [*RULES, words], "jax.numpy.square", x="jnp.array(1.2)")
    assert "only NaNs" in report["reason"]


def test_a_function_whose_every_argument_is_excused_does_not_count_as_checked():
    (report,) = reports_of("stairs(x)", RULES, x="jnp.array([1.2, 2.3])")
    assert "only NaNs" in report["reason"]


@pytest.mark.parametrize(
    ("function", "expression", "outside"),
    [
        # Its docstring asks for a positive-definite matrix.
        ("jax.numpy.linalg.cholesky", "a @ b", [False, True, True]),
        ("jax.numpy.sum", "a @ b", [False, False, False]),
        ("jax.numpy.sum", "b / (a[1, 1] + 1e-17)", [False, False, True]),
        ("jax.numpy.sum", "b * (a[1, 1] != 0) + b", [False, False, True]),
        ("jax.numpy.sum", "b[: int(a[1, 1] ** 2)]", [False, False, True]),
    ],
)
def test_a_matrix_that_leaves_the_domain_is_told_from_one_that_does_not(
    function, expression, outside
):
    code = """
import jax.numpy as jnp
from adbench.worker.calls.domains import is_outside
from adbench.worker.calls.programs import Program

program = Program(call, "jax")
each = ({**program.data, "a": jnp.diag(jnp.array([2.0, x]))} for x in (1.5, -1.5, 0.0))
print([is_outside(program, data, ["b"]) for data in each])
"""
    data = {"a": "jnp.array([[2.0, 1.0], [1.0, 3.0]])", "b": "jnp.array([1.0, 2.0])"}
    assert printed_by(code, expression, function=function, **data) == f"{outside}\n"


@pytest.mark.parametrize(
    ("words", "kept"),
    [
        ("R (...x3x3 tensor)", [True, False]),
        ("of shape (B, 3, H)", [True, False]),
        ("any array >>> ones((3, 3))", [True, True]),
    ],
)
def test_a_finding_is_not_shrunk_out_of_the_shape_that_its_docstring_states(words, kept):
    program, data = SimpleNamespace(words=words), {"x": np.ones((4, 3, 3))}
    smaller = {"x": np.ones((1, 3, 3))}, {"x": np.ones((4, 2, 3))}
    assert [keeps_sizes(program, data, x) for x in smaller] == kept


@pytest.mark.parametrize(
    ("expression", "is_accused"),
    [("jnp.linalg.norm(x - y)", False), ("jnp.linalg.norm(x - y) ** 2", True)],
)
def test_one_array_given_twice_is_accused_only_if_the_function_is_smooth_there(
    expression, is_accused
):
    code = """
from adbench.worker.calls.accusing import accusation
from adbench.worker.calls.programs import Program

program = Program(call, "jax", "with one array given twice")
given = program.data, ["x"], 1
print(program.failure(*given).outcome, bool(accusation(program, *given)))
"""
    data = {"x": "jnp.array([1.0, 2.0])", "y": "jnp.array([3.0, 5.0])"}
    assert printed_by(code, f"x.sum() + {expression}", **data) == f"nonfinite {is_accused}\n"


@pytest.mark.parametrize(
    ("options", "rows", "is_arbitrary"),
    [("", 3, True), ("", 2, False), (", False", 3, False), (", compute_uv=False", 3, False)],
)
def test_only_the_spare_vectors_of_an_svd_are_arbitrary(options, rows, is_arbitrary):
    code = """
from adbench.worker.calls.excuses import is_undefined
from adbench.worker.calls.programs import Program

program = Program(call, "jax")
print(is_undefined(program, program.data, None))
"""
    expression, x = f"jnp.linalg.svd(x{options})", f"jnp.eye({rows}, 2)"
    assert printed_by(code, expression, function="jax.numpy.linalg.svd", x=x) == f"{is_arbitrary}\n"


def test_a_nan_in_a_half_type_does_not_explain_one_in_float32():
    facts = {
        "framework": "torch",
        "operations": ["a.f"],
        "outcome": "nonfinite",
        "origin": "a line",
    }
    half, full = Cause(**facts, dtype="float16", slight=True), Cause(**facts, dtype="float32")
    assert full.covers(half) and not half.covers(full)


JITTED_AFTERWARDS = """
import jax

@jax.tree_util.register_static
class Turn:
    @classmethod
    def exp(cls, x):
        return 2 * x

    @staticmethod
    def log(x):
        return x / 2

    def apply(self, x):
        return -x

for name in "exp", "log", "apply":
    setattr(Turn, name, jax.jit(getattr(Turn, name)))
"""


def test_members_that_a_class_jits_afterwards_still_work_and_are_recorded(tmp_path):
    (tmp_path / "turns.py").write_text(JITTED_AFTERWARDS)
    code = f"""
import sys
sys.path.insert(0, {str(tmp_path)!r})
import jax.numpy as jnp, turns
from adbench.worker.calls.intercepting import Interceptor
from adbench.worker.calls.public import Target
from adbench.worker.calls.recording import Recorder

send = lambda call: print(call["function"], end=" ")
Interceptor(Recorder(Target("turns", "jax"), send)).install()
print(turns.Turn().apply(turns.Turn.log(turns.Turn.exp(jnp.ones(1)))))
"""
    assert printed_by(code, "") == "turns.Turn.exp turns.Turn.log turns.Turn.apply [-1.]\n"


def test_a_width_stays_positive_and_only_attentions_bias_is_masked():
    data = {name: np.array([1.0, 2.0]) for name in ("query", "sigma", "bias")}
    tried = [x for _, x in points("layers.attention", data, [*data])]
    assert {name for x in tried for name in x if np.isinf(x[name]).any()} == {"bias"}
    assert {name for x in tried for name in x if (x[name] <= 0).any()} == {"bias", "query"}


def test_slopes_that_add_up_only_when_all_elements_move_are_no_derivative():
    (report,) = reports_of("x / jnp.maximum((x != 0).sum(), 1)", x="jnp.zeros(8)")
    assert report["checks"]


def test_an_argument_that_moves_nothing_is_not_accused_where_all_arrays_are_degenerate():
    expression = "jnp.where(keep > 0.5, jnp.exp(-1 / jnp.maximum(x * x, keep * keep)), 0)"
    (report,) = reports_of(expression, x="jnp.array(2.0)", keep="jnp.array(1.5)")
    assert report["checks"]


@pytest.mark.parametrize(
    ("expression", "moves"),
    [("jnp.sign(x)", False), ("0 * x", False), ("x", True), ("x * x", True)],
)
def test_a_jump_does_not_count_as_moving_the_value(expression, moves):
    code = """
from adbench.worker.calls.programs import Program
from adbench.worker.calls.screening import Screen

program = Program(call, "jax")
screen = Screen(program.subject(program.data, ["x"]))
print(screen.moves(screen.subject.point, [0]))
"""
    assert printed_by(code, expression, x="jnp.zeros(2)") == f"{moves}\n"


def test_labels_of_plus_and_minus_one_are_kept():
    signs = np.array([1.0, -1.0])
    tried = [x for _, x in points("layers.loss", {"x": signs, "y": signs}, ["x", "y"])]
    assert {name for x in tried for name in x if (x[name] != signs).any()} == {"x"}


@pytest.mark.torch
def test_pytorchs_operators_are_not_accused_of_what_it_documents(project):
    names = "svd polar as_strided linalg.qr linalg.cholesky linalg.lu_factor_ex masked.var".split()
    where = f"torch:{os.environ['ADBENCH_TEST_TORCH']}"
    hunt = "hunt", "--in", "torch", "--output", "found", "--env", where, "-j", "1"
    with project.start(*hunt, *(f"--only=torch.{x}" for x in [*names, "normal"])) as process:
        # The rounds that compile take minutes.
        assert any(re.match("Round (9|10)", line) for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert {f"torch.{x}" for x in names} <= {*record(project)["coverage"]["torch"]["checked"]}
    assert not record(project)["findings"]


def test_a_hunt_that_checks_nothing_is_no_success(project):
    project.write("empty.py", "def double(x):\n    return 2 * x")
    hunt = "hunt", "--output", "found", "--in"
    assert "no call of empty" in project.adbench(*hunt, "empty", status=3).stderr
    assert "--with absent" in project.adbench(*hunt, "absent", status=2).stderr
    project.write("test_empty.py", "import absent")
    assert (
        "'absent'" in project.adbench(*hunt, "empty", "--tests", "test_empty.py", status=3).stderr
    )
    assert "no public" in project.adbench(*hunt, "empty", "--only", "triple", status=2).stderr


@pytest.mark.parametrize("text", ["my-model", "absent.py", "a b", ""])
def test_a_target_that_cannot_be_imported_is_refused(text):
    with pytest.raises(UsageError, match="--in"):
        Target.read(text, [])


def test_latest_takes_the_newest_patch_of_each_minor_version(monkeypatch):
    versions = "0.4.9 0.4.30 0.5.0 0.5.1 0.5.2 0.6.0 0.7.0rc1".split()
    releases = [Release(Version(x), yanked=x == "0.5.2") for x in versions]
    monkeypatch.setattr(frameworks()["jax"], "releases", lambda _: releases)
    labels = [target.spec.label for target in parse_targets(["jax == Latest:3,equinox==0.11.4"])]
    assert labels == [f"jax=={x},equinox==0.11.4" for x in ("0.4.30", "0.5.1", "0.6.0")]
    with pytest.raises(UsageError):
        parse_targets(["jax==latest:0"])
