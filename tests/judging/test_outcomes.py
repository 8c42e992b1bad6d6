"""Native cases on the installed JAX: values, diagnostics, needs, leaks and ladders."""

import json
import sys
from pathlib import Path

import pytest
from support.jobs import run_job

from adbench.process import machine
from adbench.results.privacy import Scrubber

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@pytest.mark.parametrize(
    ("result", "expected", "outcome"),
    [
        ("1.0000001", "1.0", "pass"),
        ("1.001", "1.0", "wrong"),
        ("0.0", "1e-300", "wrong"),
        ("[1e9, 0.0]", "[1e9, 1e-9]", "wrong"),
        ("[1.0]", "1.0", "wrong"),
        ("[1, 2, 3, 4]", "[[1, 2], [3, 4]]", "wrong"),
        ("([1, 2], [3, 4])", "[[1, 2], [3, 4]]", "pass"),
        ("(1, [2, 3])", "[1, 2, 3]", "pass"),
        ("float('nan')", "1.0", "nonfinite"),
        ("float('inf')", "1.0", "nonfinite"),
        ("float('nan')", "nan", "pass"),
        ("1.0", "nan", "wrong"),
        ("float('-inf')", "inf", "wrong"),
        ("None", "1.0", "broken"),
        ("'1.0'", "1.0", "broken"),
        ("1 + 1j", "1.0", "broken"),
        ("exit(0)", "1.0", "broken"),
    ],
)
def test_a_result_is_compared_with_expected(native, result, expected, outcome):
    assert native(f"def run(): return {result}", f"expected = {expected}")["outcome"] == outcome


def test_a_gradient_and_its_reference_reach_the_row(native):
    code = """
        import jax, jax.numpy as jnp
        def run(power):
            return jax.grad(lambda x: (x**power).sum())(jnp.array([[1, 2], [3, 4]], jnp.bfloat16))
    """
    row = native(code, "params.power = 2\nexpected = [[2, 4], [7, 8]]")
    assert (row["value"], row["reference"]) == ([2, 4, 6, 8], [2, 4, 7, 8])
    assert row["message"] == "got 6.0, expected 7.0 at [1, 0]; 1 of 4 differ"


@pytest.mark.parametrize(
    "code", ["def run():\n    yield 1 / 0", "import sys\nsys.exit(0)\ndef run(): 1 / 0"]
)
def test_a_run_that_never_ran_does_not_pass(native, code):
    assert native(code)["outcome"] == "broken"


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("raise KeyError('no tangent')", "pass"),
        ("raise KeyError('something else')", "error"),
        ("raise TypeError('no tangent')", "error"),
        ("return 1", "wrong"),
    ],
)
def test_only_the_required_diagnostic_passes(native, body, outcome):
    toml = 'raises = { type = "LookupError", message = "no tang.nt" }'
    assert native(f"def run(): {body}", toml)["outcome"] == outcome


def test_an_assertion_inside_a_library_is_an_error_and_not_a_wrong_value(script):
    row = script("""
        library = {}
        exec(compile("def lower(): assert False", "/x/site-packages/lib.py", "exec"), library)
        library["lower"]()
    """)
    assert (row["outcome"], row["signature"]) == ("error", "AssertionError @ lower")


def test_a_failure_that_the_script_never_waited_for_lands_in_its_job(script):
    row = script("""
        import time, jax, jax.numpy as jnp
        def late(x):
            time.sleep(0.3)
            raise ValueError("too late")
        big = jnp.ones((300, 300))
        y = jax.jit(lambda x: jax.pure_callback(late, x, x @ x) @ x)(big)
    """)
    assert row["outcome"] == "error"
    assert "too late" in row["log"]


def test_a_case_sets_up_jax_for_itself(native):
    code = """
        import os
        os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=3"
        import jax
        def run(): return jax.device_count(), jax.numpy.ones(1).itemsize
    """
    assert native(code, 'env.JAX_ENABLE_X64 = "1"\nexpected = [3, 8]')["outcome"] == "pass"


@pytest.mark.parametrize(
    ("toml", "reason"),
    [
        ('needs.packages.jax = ">=99"', "needs jax>=99"),
        ('needs.packages.absent = "*"', "needs absent, and the environment has none"),
        ('opt_in = "takes a week"', "--opt-in: takes a week"),
    ],
)
def test_an_unmet_need_is_skipped_with_its_reason(native, toml, reason):
    row = native("def run(): 1 / 0", toml)
    assert (row["outcome"], row["verdict"]) == ("skipped", "unchecked")
    assert reason in row["message"]


def test_opting_in_runs_the_variant(native):
    assert native("def run(): 1 / 0", 'opt_in = "slow"', opt_in=True)["outcome"] == "error"


def test_a_leak_is_skipped_where_mappings_cannot_be_counted(native, monkeypatch):
    monkeypatch.setattr(machine, "mapping_limit", lambda: None)
    row = native("def run(): pass", "repetition = {}")
    assert row["outcome"] == "skipped" and "needs Linux" in row["message"]


LEAKS = """
    import mmap
    kept, calls = [], 0
    def run(kind):
        global calls
        calls += 1
        if kind == "mappings":
            kept.extend(mmap.mmap(-1, 4096) for _ in range(3))
        if kind == "memory" or (kind == "cache" and calls < 18) or (kind == "once" and calls == 35):
            kept.append(b"x" * 2_000_000)
        if kind == "small":
            kept.append(b"x" * 200_000)
        if kind == "freed":
            # Each call leaves a larger hole in the heap, below a block that is still in use.
            blocks = [b"x" * 20_000 for _ in range(100 * calls)]
            kept.append(blocks[-1])
"""


@linux_only
def test_a_mapping_leak_is_measured_and_its_death_forecast(native):
    row = native(LEAKS, 'params.kind = "mappings"\nrepetition = {}')
    leak = json.loads(row["extra"])["leak"]
    assert (row["outcome"], row["signature"]) == ("leak", "leak: mappings")
    assert leak["mappings_per_repetition"] == pytest.approx(3, abs=0.1)
    assert leak["dies_at"] == pytest.approx(machine.mapping_limit() / 3, rel=0.05)
    assert (row["points"][0]["at"], row["points"][-1]["at"]) == (5, 45)


@linux_only
@pytest.mark.parametrize(
    ("kind", "outcome"),
    [("memory", "leak"), ("small", "leak")]
    + [(kind, "pass") for kind in ("cache", "once", "freed", "no")],
)
def test_only_growth_that_lasts_is_a_leak(native, kind, outcome):
    assert native(LEAKS, f'params.kind = "{kind}"\nrepetition = {{}}')["outcome"] == outcome


@linux_only
@pytest.mark.parametrize(("kind", "outcome"), [("mappings", "error"), ("no", "pass")])
def test_a_budget_of_mappings_ends_a_leak_and_spares_its_control(native, kind, outcome):
    row = native(LEAKS, f'params.kind = "{kind}"\nrepetition = {{}}\nlimits.free_mappings = 60')
    assert row["outcome"] == outcome


@linux_only
def test_a_wrong_value_in_any_repetition_counts(native):
    code = "import itertools\nn = itertools.count()\ndef run(): return next(n) == 7"
    row = native(code, "expected = 0\nrepetition = {}")
    assert (row["outcome"], row["value"]) == ("wrong", [1.0])


@pytest.mark.parametrize(("power", "outcome"), [(1, "pass"), (2, "superlinear")])
def test_a_ladder_tells_linear_cost_from_quadratic(native, power, outcome):
    code = """
        import time
        def run(n, power):
            end = time.process_time() + 0.02 * (n / 2) ** power
            while time.process_time() < end:
                pass
    """
    row = native(
        code, f'params.power = {power}\nladder = {{parameter = "n", sizes = [1, 2, 4, 8]}}'
    )
    assert row["outcome"] == outcome
    assert [point["at"] for point in row["points"]] == [2, 4, 8]


def test_a_fault_in_the_harness_is_broken_and_does_not_end_the_sweep(script, monkeypatch):
    monkeypatch.setattr("adbench.engine.attempt.examine", lambda *_: 1 / 0)
    row = script("pass")
    assert (row["outcome"], row["verdict"]) == ("broken", "unchecked")
    assert "ZeroDivisionError" in row["message"]


def test_a_known_folder_is_recognised_with_a_tilde_too():
    scrub = Scrubber({str(Path.home() / "julia"): "<env>"})
    assert scrub("@ ~/julia/lapack.jl:4 ~/julian/a.jl") == "@ <env>/lapack.jl:4 <path>/a.jl"
    assert scrub(f"at {Path.home()}/clients/acme/libx.so (line)") == "at <path>/libx.so (line)"


def test_no_row_holds_a_local_path(project, jax_env):
    code = """
        import os, sys, pathlib
        print(os.getcwd(), __file__, sys.prefix, pathlib.Path.home() / "x", "/home/alice/y")
        print("/var/alice/lib.so", "/proc/self/maps")
        raise OSError(os.path.abspath("absent"))
    """
    row = run_job(project.write("s.py", code), jax_env)
    assert row["log"].startswith("<job>/work <case>/s.py <env> ~/x ~/y\n")
    assert "<path>/lib.so /proc/self/maps" in row["log"]
    assert str(project.path) not in str(row) and sys.prefix not in str(row)
    assert row["signature"] == "OSError: PATH"
