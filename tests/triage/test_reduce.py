"""`adbench reduce`, on real failures, and its edits on their own."""

import signal
import sys
import tomllib

import pytest
from support.jobs import run_job
from support.padding import COMPUTATION, JULIA, lines_of, pad, pad_python
from support.programs import random_table

from adbench.language.operations import OPERATIONS
from adbench.language.plan import make_plan
from adbench.language.schema import Computation
from adbench.language.unparse import to_language
from adbench.reference.answer import answer
from adbench.reference.tolerance import Tolerance
from adbench.triage.reduce import computations, scripts
from adbench.triage.reduce.search import search

NOISE = "".join(f"def noise{n}(x):\n    return x + {n}\n\nprint(noise{n}(1))\n" for n in range(8))


def reduced(project, code, *flags, name="big.py"):
    source = project.write(name, code)
    before, small = source.read_bytes(), project.path / f"small{source.suffix}"
    done = project.adbench("reduce", name, "--output", small.name, *flags)
    assert source.read_bytes() == before
    return small.read_text(), done.stdout


def smallest(text, suffix, is_interesting, **options):
    """The search with no processes: `is_interesting` looks at the text."""
    passes = scripts.Scripts(suffix, **options).passes()
    found = search(text, passes, scripts.size, lambda _, p, __: is_interesting(p.subject), 1, None)
    return [text, *found][-1]


def test_a_crash_comes_down_to_its_cause_and_does_not_slip_to_another(project):
    code = f"""import ctypes, os
{NOISE}
def main(offset):
    address = offset * 2
    for step in range(3):
        print(step)
        if step == 2:
            ctypes.string_at(address)  # the crash
    os.abort()

main(4)
os.abort()
"""
    small, _ = reduced(project, code)
    assert "string_at" in small and "abort" not in small and lines_of(small) <= 5


def test_a_wrong_result_keeps_all_that_its_assertion_depends_on(project):
    # Without the line that adds the slope, the assertion would fail just as it does now.
    code = f"""import math
{NOISE}
def slope(x):
    return math.expm1(x) + 1

parts = [0.0]
parts.append(slope(-40.0))
assert sum(parts) > 0
assert False
"""
    small, out = reduced(project, code)
    assert "parts.append(slope(-40.0))" in small and "math.expm1(x) + 1" in small
    assert lines_of(small) == 6 and "add an --env in which it passes" in " ".join(out.split())


@pytest.mark.parametrize(
    ("suffix", "needed", "last"),
    [
        (".py", "seen = []\ndef note():\n    seen.append(1)\nnote()\n", "assert seen == [2]"),
        (".py", "n = 0\ndef bump():\n    global n\n    n += 1\nunused = bump()\n", "assert n == 2"),
        (".py", "import os\nos.environ['A'] = 'b'\nos.chdir('.')\n", "assert os.getenv('A') == 2"),
        (".py", "f = g()\n@f.defjvp\ndef rule(x):\n    return x\n", "assert f(1) == 2"),
        (".py", "x = [0]\nfor i in range(2):\n    x[0] += i\n", "assert x == 2"),
        (".jl", "using E\ndx = [0]\nr = autodiff(f, Duplicated([1], dx))\n", "@assert dx == 2"),
        (".jl", "struct S end\nBase.sum(::S) = 1\nf(x) = sum(x)\n", "@assert f(S()) == 2"),
    ],
)
def test_what_may_bear_on_an_assertion_is_never_dropped(suffix, needed, last):
    text = f"other = 1\nprint(other)\n{needed}{last}\n"
    small = smallest(text, suffix, lambda _: True, assertion=last, cautious=True)
    assert small.split() == (needed + last).split()


def test_one_edit_frees_a_failure_from_code_that_it_does_not_use():
    text = pad_python("import os\nx = float(1)\nassert os.abort(x)")
    first = scripts.Scripts(".py").passes()[0]
    sizes = [lines_of(p.subject) for p in first(text) if "abort" in p.subject]
    assert lines_of(text) > 150 and sizes == [3]


def test_a_table_of_numbers_is_not_edited_number_by_number():
    text = f"boom({[[-n / 7 for n in range(30)]] * 30})\n"
    assert len([p for edits in scripts.Scripts(".py").passes() for p in edits(text)]) < 10


def test_chains_blocks_and_arguments_are_undone():
    text = "a = load(1)\nb = scale(a, 2)\nwith open(b) as f:\n    if f:\n        boom(b, fast=1)\n"

    def is_interesting(text):
        calls = []
        names = {
            "load": lambda _: "data",
            "scale": lambda x, _: x,
            "open": __import__("io").StringIO,
        }
        try:
            exec(text, names | {"boom": lambda x, **_: calls.append(x)})
        except Exception:
            return False
        return calls == ["data"]

    assert smallest(text, ".py", is_interesting) == "boom(load(1))\n"


@pytest.mark.slow
def test_the_result_still_passes_where_the_case_did(project):
    # A second environment: the same packages, and one more.
    other = project.path / "other"
    project.write("other/extra/marker-1.dist-info/METADATA", "Name: marker\nVersion: 1")
    project.write("other/extra/marker.py", "")
    launcher = f'#!/bin/sh\nPYTHONPATH={other}/extra exec {sys.executable} "$@"\n'
    project.write("other/bin/python", launcher).chmod(0o755)
    code = f"import importlib.util, os\n{NOISE}if not importlib.util.find_spec('marker'):\n"
    code += "    os.abort()\n"
    assert "marker" not in reduced(project, code)[0]
    small, out = reduced(project, code, "--env", other, "--env", sys.executable)
    assert "marker" in small and lines_of(small) == 3 and "must still pass" in out


def test_a_flaky_failure_gets_more_tries(project):
    tally = project.write("tally", "")
    # It fails on every second run. No edit can reach into the text.
    every_other = f"f = open({str(tally)!r}, 'a'); f.write('x'); f.close(); "
    every_other += f"os.path.getsize({str(tally)!r}) % 2 or os.abort()"
    small, out = reduced(project, f"import os\n{NOISE}exec({every_other!r})\n", "-j", "1")
    assert "It fails in 3 of 6 tries" in out and "noise" not in small


def test_a_case_that_does_not_fail_is_refused(project):
    project.write("fine.py", "pass")
    done = project.adbench("reduce", "fine.py", "--output", "small.py", status=2)
    assert "does not fail" in done.stderr and not (project.path / "small.py").exists()
    for output, cause in ("fine.py", "never changed"), ("small.jl", "end it in .py"):
        assert cause in project.adbench("reduce", "fine.py", "--output", output, status=2).stderr


@pytest.mark.slow
def test_the_budget_and_ctrl_c_leave_the_best_so_far(project, jax_env):
    code = f"import os, time\n{NOISE}time.sleep(0.3)\nos.abort()\n"
    small, out = reduced(project, code, "--budget", "0.001")
    assert "budget is spent" in out and small == code
    project.write("big.py", f"{NOISE}import os, time\ntime.sleep(0.3) or os.abort()\n")
    with project.start("reduce", "big.py", "--output", "best.py", "-j", "1") as host:
        next(line for line in host.stdout if "tries:" in line)
        host.send_signal(signal.SIGINT)
        assert "best so far is in best.py" in host.communicate()[0]
    assert lines_of((project.path / "best.py").read_text()) <= 2
    assert run_job(project.path / "best.py", jax_env)["signal"] == "SIGABRT"


def test_native_code_is_reduced_as_a_script(project, jax_env):
    project.case(f"import os\n{NOISE}def run(how):\n    getattr(os, how)()", "params.how = 'abort'")
    project.adbench("reduce", "sample", "--output", "small.py")
    assert lines_of((project.path / "small.py").read_text()) <= 6
    assert run_job(project.path / "small.py", jax_env)["signal"] == "SIGABRT"


@pytest.mark.slow
def test_a_wrong_derivative_comes_down_to_the_operation_that_caused_it(project, jax_env):
    if run_job(project.write("big.toml", COMPUTATION), jax_env)["outcome"] == "pass":
        pytest.skip("this JAX has mended expm1")
    small, out = reduced(project, COMPUTATION, name="big.toml")
    assert "From 40 operations to 1" in out
    computation = tomllib.loads(small)["computation"]
    ((name, value),) = computation["inputs"].items()
    assert (computation["function"], value) == (f"expm1({name})", -40.0)
    assert run_job(project.path / "small.toml", jax_env)["outcome"] == "wrong"


def test_a_computation_written_back_has_the_same_value():
    straight = [
        key for key in OPERATIONS if key not in ("scan", "cond", "while_loop", "checkpoint")
    ]
    for seed in range(200):
        given = Computation.model_validate(random_table(seed, [[]], straight))
        again = given.model_copy(update={"function": to_language(computations.Graph(given).result)})
        first, second = (answer(make_plan(c), Tolerance()) for c in (given, again))
        assert (first.shape, repr(first.values)) == (second.shape, repr(second.values)), seed


@pytest.mark.parametrize("by_value", [True, False])
@pytest.mark.slow
def test_any_computation_can_be_brought_down_to_three_operations(by_value):
    def accepts(_, proposal, __):
        return computations.operations(proposal.subject) > 0

    for seed in range(25):
        given = Computation.model_validate(random_table(seed, operations=list(OPERATIONS)))
        passes = computations.passes(by_value=by_value)
        *_, small = given, *search(given, passes, computations.size, accepts, 1, None)
        has_control_flow = "lambda" in small.function
        assert computations.operations(small) <= 3 or has_control_flow, seed
        assert small.function.count("\n") <= 2, seed


@pytest.mark.julia
@pytest.mark.slow
def test_a_julia_crash_is_reduced(project, julia_project):
    parts = ["function poke(at)\n    y = 2at\n    unsafe_store!(Ptr{Int}(y), 1)\nend", "poke(4)"]
    flags = "--env", julia_project, "--julia-bridge", "process"
    small, _ = reduced(project, pad(parts, JULIA, lines=20), *flags, name="big.jl")
    assert "unsafe_store!" in small and lines_of(small) <= 4
