"""What the written-once language accepts, what it refuses, and what it is lowered to."""

import subprocess
import sys
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adbench import locations
from adbench.cases.discovery import find_cases
from adbench.errors import UsageError
from adbench.frameworks.enzyme.program import to_enzyme
from adbench.frameworks.jax.program import to_jax
from adbench.frameworks.lowering import Unsupported
from adbench.language.plan import make_plan
from adbench.language.program import Refusal
from adbench.language.schema import Computation
from adbench.language.splitmix import splitmix64
from adbench.reference.answer import answer
from adbench.reference.tolerance import Tolerance

INPUTS = {"x": [1.0, 2.0, 3.0], "A": [[1.0, 2.0], [3.0, 5.0]], "s": 0.5}


def plan(function, **keys):
    return make_plan(Computation.model_validate({"function": function, "inputs": INPUTS, **keys}))


@pytest.mark.parametrize(
    ("function", "value"),
    [
        ("def twice(v):\n    w = 2 * v\n    return w\ntwice(twice(s))", [2]),
        ("t = 0\nfor i in range(len(x)):\n    t += x[i] * i\nt", [8]),
        ("a, b = s, x[0]\na, b = b, a\n[a, b]", [1, 0.5]),
        ("np.sum(x) + jnp.linalg.det(A) + x.max()", [8]),
        ("    y = x.at[1:].set(s)\n    y[::-1]", [0.5, 0.5, 1]),
        ("-2 ** 2 + 7 // 2 + A.shape[0] * s", [0]),
        ("(x > 1) * x", [0, 2, 3]),
        ("h = 0\nfor row in A:\n    h = h * s + row\nh", [3.5, 6]),
        ("sgn, size = slogdet(A)\n[sgn, size]", [-1, 0]),
        ("np.power(s, 2) + jax.scipy.special.expit(0) + 7.5 % x[1]", [2.25]),
        ("x[argmax(x) - 1] + A[:, x[0]]", [4, 7]),
        ("zeros_like(x).at[array([0, 0, -1])].add(x)", [3, 0, 3]),
        ("(stack([A, 2 * A]) @ A)[1, 0]", [14, 24]),
        ("softmax(where(x > 1, 0, -inf))", [0, 0.5, 0.5]),
        ("c, ys = scan(lambda c, v: (c * v, c), s, x)\nys + c", [3.5, 3.5, 4]),
        ("cond(s > 1, lambda v: v, lambda v: -v, x)", [-1, -2, -3]),
        ("while_loop(lambda v: v < 3, lambda v: 2 * v, s, max_steps=9)", [4]),
        ("while_loop(lambda v: v < 3, lambda v: 2 * v, s, max_steps=2)", [2]),
        ("while_loop(lambda v: v[0] < 3, lambda v: (v[0] + 1, 2 * v[1]), (0, s), 9)[1]", [4]),
        ("result = A.reshape(1, 4)", [1, 2, 3, 5]),
    ],
)
def test_what_a_program_means(function, value):
    assert answer(plan(function), Tolerance()).values == pytest.approx(value)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("import os\nx", "line 1: `import os` is outside"),
        ("y = x\n__import__('os').system('id')", "line 2: there is no function `__import__`"),
        ("x.__class__", "outside the language"),
        ("'text'", "outside the language"),
        ("[v for v in x]", "outside the language"),
        ("while s:\n    s = s\ns", "`while s:` is outside the language; use while_loop"),
        ("if s > 0:\n    s = 1\ns", "use where(condition, a, b), or cond"),
        ("jax.lax.fori_loop(0, 3, s, s)", "`fori_loop` is not supported; use `for"),
        ("np.fft.fft(x)", "`fft` is not supported; numbers are real"),
        ("cumulative_trapezoid(x)", "write it with those in docs/functions.md"),
        ("scan(lambda c, v: (x, c), s, x)", "the first carry and the next differ in shape"),
        ("scan(s, s, x)", "expected a function"),
        ("scan(lambda c, v: c, s, x)", "must return a pair"),
        ("cond(x > 0, sin, cos)", "`sin` is not defined"),
        ("while_loop(lambda v: v < 3, lambda v: v, s)", "do not fit while_loop(test, step, init,"),
        ("einsum('ij,j', A, x)", "axis 'j' has the lengths 2 and 3"),
        ("einsum('i\"); exit(', x)", "it takes subscripts first"),
        ("pad(x, 1, 'x')", "mode is one of 'constant'"),
        ("tile(x, 10 ** 12)", "past the limit"),
        ("outer(ones(10 ** 5), ones(10 ** 5))", "past the limit"),
        ("diag(A, 2)", "would be empty"),
        ("x * (inf - inf)", "not a finite real"),
        ("x * 1e999", "not a finite real"),
        ("s if s > 0 else 1", "use where"),
        ("x[0] = 1\nx", "x.at[i].set"),
        ("x ^ 2", "a power is written **"),
        ("sinn(x)", "did you mean 'sin'"),
        ("y", "`y` is not defined"),
        ("y = x\n\ny + A", "line 3: `a + b`: shapes (3,) and (2, 2) do not broadcast"),
        ("A @ x", "2 is not 3"),
        ("x[3]", "out of range"),
        ("x[s:]", "known before"),
        ("x[2:1]", "selects nothing"),
        ("x[[0, 1]]", "outside the language"),
        ("sum(x, axis=1)", "axis 1"),
        ("sum(x, axes=0)", "sum(a, axis=None, *, keepdims=False)"),
        ("norm(x, 1)", "do not fit"),
        ("reshape(x, (2, -1))", "cannot be reshaped"),
        ("where(x, 1, 2)", "expected a condition"),
        ("det(x)", "takes a matrix"),
        ("x +", "line 1: invalid syntax"),
        ("x / (1 / 0)", "divides by zero"),
        ("x * 9 ** 9 ** 9 ** 9", "overflows"),
        ("x * (-8) ** 0.5", "not a finite real"),
        ("for i in range(10 ** 12):\n    s = s\ns", "limit of 2,000 operations"),
        ("zeros((10 ** 6, 10 ** 6))", "past the limit"),
        ("def f(v):\n    return f(v)\nf(s)", "limit of 60 levels"),
        ("t = (1, 1)\nfor i in range(99):\n    t = (t, t)\ns", "limit of 50,000 terms"),
        pytest.param("-" * 9000 + "s", "limit of 60 levels", id="deep"),
        pytest.param("s + " * 9000 + "s", "limit of 20,000 characters", id="long"),
    ],
)
def test_what_is_refused_and_why(function, cause):
    with pytest.raises(Refusal) as refusal:
        plan(function)
    assert cause in str(refusal.value)


_TERMS = st.recursive(
    st.sampled_from(["x", "A", "s", "0", "2", "-1", "1.5", "None", "True", "...", "()", "[]"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            "{}+{}|{}@{}|{}**{}|({}>{})|[{},{}]|({})[{}]|({})[{}:]|sum({},{})|reshape({},{})|stack({},{})"
            "|transpose({},{})|sort({},{})|var({},ddof={})|({}).at[{}].set(s)|solve({},{})|eye({})|ones({})"
            "|cumsum({},{})|concatenate({},{})|diag({})|ldexp({},{})|max({},keepdims={})|len({})".split(
                "|"
            )
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)


@settings(max_examples=600)
@given(_TERMS)
def test_any_text_is_refused_or_else_works_throughout(text):
    with suppress(Refusal):
        accepted = plan(text, transform=["jvp"])
        assert answer(accepted, Tolerance()).shape == accepted.parts[0]
        compile(to_jax(accepted).text, "generated", "exec")
        assert "function f(" in to_enzyme(accepted).text


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        (
            'transform = ["grd"]',
            "computation.transform[1]: 'grd' is not allowed; did you mean 'grad'",
        ),
        ('transform = ["grad"]', "computation.transform: grad needs a single number"),
        ('transform = ["jvp", "hessian", "hessian"]', "fourth derivatives"),
        ('wrt = ["y"]', "computation.wrt"),
        ("tangents.x = 1.0", "only jvp uses this"),
        ('transform = ["jvp"]\ntangents.x = 1.0', "must have shape (2,)"),
        ('transform = ["vmap", "vmap"]', "vmap needs a leading axis"),
        ("inputs.y = { shape = [2], sead = 1 }", "did you mean 'seed'"),
        ("inputs.y = { shape = [100000, 100000] }", "computation.inputs.y: shape"),
        ('dtype = "float32"\ninputs.y = 1e39', "finite in float32"),
        ('inputs."a; exit()" = 1', "cannot be a variable"),
    ],
)
def test_an_invalid_computation_is_refused_with_its_key(project, toml, words):
    text = f'title = "t"\n[computation]\nfunction = "x"\ninputs.x = [1, 2]\n{toml}'
    with pytest.raises(UsageError) as refusal:
        find_cases([str(project.write("c.toml", text))])
    assert words in str(refusal.value) and "c.toml" in str(refusal.value)


def test_the_generator_never_changes():
    # The first outputs of SplitMix64 from a state of zero, as its authors publish them.
    assert list(islice(splitmix64(0), 2)) == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
    seeded = plan("x", inputs={"x": {"shape": [2], "seed": 1}}, transform=["jit", "jvp"])
    assert seeded.inputs["x"].tolist() == [0.5665615751722809, 0.7457817572627011]
    assert seeded.layers[0].directions[0].tolist() == [0.7348438825700212, 1.3143709606565208]


def test_generated_code_reads_as_written_and_calls_the_frameworks_own_functions():
    made = plan("end = var(x, ddof=1)\n-end ** 2 / (s - x[0])", transform=["grad"], dtype="float32")
    assert "    return -(end ** 2) / (s - x[0])\n" in to_jax(made).text
    assert "jax.grad(f)(x, A, s)" in to_jax(made).text
    assert "    end_ = var(x; corrected = true)\n" in to_enzyme(made).text
    assert "    return -(end_ ^ 2) / (s - x[1])\n" in to_enzyme(made).text
    assert "const s = 0.5f0\n" in to_enzyme(made).text


def test_what_julia_needs_or_lacks_is_known_beforehand():
    assert to_enzyme(plan("sin(x)")).packages == ()
    assert to_enzyme(plan("softmax(x)", transform=["jvp"])).packages == (
        "Enzyme",
        "LogExpFunctions",
    )
    with pytest.raises(Unsupported, match="log_softmax"):
        to_enzyme(plan("log_softmax(x)"))


def test_float32_inputs_are_rounded_once_for_everyone():
    made = plan("x", inputs={"x": 0.1}, dtype="float32")
    assert answer(made, Tolerance()).values == [float(np.float32(0.1))]
    assert repr(float(np.float32(0.1))) in to_jax(made).text


def test_the_manuals_function_table_is_the_one_in_the_code():
    page = locations.PACKAGE.parent / "docs/functions.md"
    script = locations.PACKAGE.parent / "scripts/function_table.py"
    assert page.read_bytes() == subprocess.check_output([sys.executable, script]), script
