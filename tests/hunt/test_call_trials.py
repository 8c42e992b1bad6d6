"""What one recorded call is tried with, and what it is accused of."""

import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from adbench.hunt.causes import Cause
from adbench.worker.calls.domains import keeps_sizes
from adbench.worker.calls.points import points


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


@pytest.mark.parametrize(("row", "is_accused"), [(0.0, False), (2.0, True)])
def test_a_vector_of_zeros_is_not_among_unit_vectors(row, is_accused):
    code = f"""
import jax.numpy as jnp
from adbench.worker.calls.accusing import accusation
from adbench.worker.calls.programs import Program

program = Program(call, "jax", "among unit vectors")
given = {{"x": jnp.diag(jnp.array([{row}, 1.0]))}}, ["x"], 1
print(program.failure(*given).outcome, bool(accusation(program, *given)))
"""
    expression = "x[1, 0] + jnp.sqrt(x[1, 0] ** 2) ** 2"
    assert printed_by(code, expression, x="jnp.eye(2)") == f"nonfinite {is_accused}\n"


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


def test_a_function_that_is_pieced_together_is_one_finding_wherever_its_pieces_meet():
    def cause(function, origin, is_vague):
        facts = {"framework": "torch", "outcome": "wrong", "operations": [function]}
        return Cause(**facts, function=function, origin=origin, is_vague=is_vague)

    first = cause("a.f", "one line", True)
    assert first.covers(cause("a.f", "another", True))
    assert not first.covers(cause("a.f", "another", False))
    assert not first.covers(cause("a.g", "another", True))


JITTED_AFTERWARDS = """
import jax

@jax.tree_util.register_static
class Turn:
    def __init__(self):
        pass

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
    ("expression", "size", "moves"),
    [
        ("jnp.sign(x)", 2, False),
        ("0 * x", 2, False),
        ("x", 2, True),
        ("x * x", 2, True),
        # A jump beside the point does not hide the one at it.
        ("1.0 * (x > 0) + (x < -1e-7)", 1, False),
        ("x * (x > 0)", 1, True),
    ],
)
def test_a_jump_does_not_count_as_moving_the_value(expression, size, moves):
    code = """
from adbench.worker.calls.programs import Program
from adbench.worker.calls.screening import Screen

program = Program(call, "jax")
screen = Screen(program.subject(program.data, ["x"]))
print(screen.moves(screen.subject.point, [0]))
"""
    assert printed_by(code, expression, x=f"jnp.zeros({size})") == f"{moves}\n"


def test_labels_of_plus_and_minus_one_are_kept():
    signs = np.array([1.0, -1.0])
    tried = [x for _, x in points("layers.loss", {"x": signs, "y": signs}, ["x", "y"])]
    assert {name for x in tried for name in x if (x[name] != signs).any()} == {"x"}
