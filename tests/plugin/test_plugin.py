"""`pytest --adbench`, in another project's folder, alone and with xdist."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack
from xml.etree import ElementTree

import pytest
from support.interruptions import wait_until


def run_pytest(project, *arguments, status, **options):
    command = [sys.executable, "-m", "pytest", "-rA", *map(str, arguments)]
    done = subprocess.run(command, cwd=project.path, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def cases(project):
    known = '[[known]]\noutcome = "crash"'
    project.case("def run(): pass", 'tags = ["Very quick", "skip"]', name="cases/good")
    project.case("import os\ndef run(): os.abort()", known, name="cases/known")
    project.case("def run(): pass", known, name="cases/mended")
    project.case("def run():\n    print('a clue')\n    1 / 0", name="cases/surprise")
    project.case("def run(): pass", 'needs.packages.absent = "*"', name="cases/unmet")
    project.write("test_ordinary.py", "def test_other(): assert False")


@pytest.mark.parametrize("workers", [0, 2])
def test_each_verdict_has_its_pytest_outcome_and_its_row(project, cases, workers):
    output = run_pytest(project, "--adbench", "cases", "-n", workers, "--junitxml=j.xml", status=1)
    assert "1 failed, 1 passed, 1 skipped, 1 xfailed, 1 xpassed in" in output
    assert "signature: ZeroDivisionError: division by zero" in output and "a clue" in output
    tests = list(ElementTree.parse(project.path / "j.xml").iter("testcase"))
    assert len(tests) == 5 and not any(list(test.iter("property")) for test in tests)

    project.adbench("run", "cases", "--results", "direct", status=1)
    same = [
        "case_id",
        "case_hash",
        "env_id",
        "env_spec",
        "outcome",
        "verdict",
        "signature",
        "extra",
    ]
    ours, theirs = (
        sorted([row[key] for key in same] for row in project.rows(folder))
        for folder in ("adbench-results", "direct")
    )
    assert ours == theirs and len({row["run_id"] for row in project.rows()}) == 1


@pytest.mark.slow
def test_pytests_own_selection_works(project, cases):
    assert "1 passed, 4 deselected" in run_pytest(
        project, "--adbench", "cases", "-m", "very_quick", status=0
    )
    stopped = run_pytest(project, "--adbench", "cases", "-k", "surprise or unmet", "-x", status=1)
    assert "NOT RUN unmet::default[jax-installed]" in stopped
    assert "1 failed, 4 deselected" in run_pytest(project, "--adbench", "cases", "--lf", status=1)


def test_an_invalid_case_is_a_usage_error(project):
    folder = project.case("def run(): pass", "titel = 1")
    assert "did you mean 'title'" in run_pytest(project, "--adbench", folder, status=4)


def test_without_the_flag_it_does_nothing_and_imports_nothing(project, cases):
    test = """
        import sys
        def test_imports():
            assert {m for m in sys.modules if "adbench" in m} == {"adbench", "adbench.plugin"}
            assert not {"pyarrow", "jax", "pydantic"} & set(sys.modules)
    """
    project.write("test_ordinary.py", test)
    assert "1 passed in" in run_pytest(project, status=0)
    assert not (project.path / "adbench-results").exists()


SERVER = """
import socket, sys, execnet.script.socketserver as server, execnet.gateway_base as base
server.execmodel = base.get_execmodel("thread")
server.startserver(socket.socket(fileno=int(sys.argv[1])), loop=False)
"""


def start_gateway(stack, home):
    """A socket gateway on loopback, with a folder and a cache of its own."""
    home.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", SERVER, str(listener.fileno())]
        variables = {**os.environ, "ADBENCH_CACHE": str(home / "cache"), "GATEWAY": home.name}
        process = subprocess.Popen(command, cwd=home, env=variables, pass_fds=[listener.fileno()])
        stack.enter_context(process)
        stack.callback(process.kill)
        return process, f"--tx=socket=127.0.0.1:{listener.getsockname()[1]}"


@pytest.mark.slow
def test_a_sweep_over_two_machines_survives_the_death_of_one(project, tmp_path_factory):
    homes, stuck = tmp_path_factory.mktemp("homes"), project.path / "stuck"
    code = f"""
        import os, pathlib, time
        print(pathlib.Path(__file__).parent.parent.name)
        if os.environ["GATEWAY"] == "doomed":
            pathlib.Path({str(stuck)!r}).touch()
            time.sleep(600)
    """
    names = {f"case{n}" for n in range(8)}
    for name in names:
        project.write(f"cases/{name}.py", code)
    (project.path / "out").mkdir()
    arguments = ["--adbench", "cases", "--adbench-results", "out", "--dist=load"]

    with ExitStack() as stack:
        (_, one), (doomed, other) = (start_gateway(stack, homes / n) for n in ("lucky", "doomed"))
        command = [sys.executable, "-m", "pytest", *arguments, one, other]
        with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, text=True) as host:
            wait_until(
                lambda: (
                    host.poll() is not None
                    or (stuck.exists() and any((project.path / "out").glob("*.parquet")))
                )
            )
            doomed.kill()
            output = host.communicate()[0]
    assert host.returncode == 1 and "INTERNALERROR" not in output, output
    finished = {row["case_id"] for row in project.rows("out")}
    named = {
        line.split()[2].partition("::")[0] for line in output.splitlines() if "NOT RUN" in line
    }
    assert finished and named and named == names - finished

    with ExitStack() as stack:
        gateways = [start_gateway(stack, homes / name)[1] for name in ("third", "fourth")]
        run_pytest(project, *arguments, *gateways, "--adbench-resume", status=0)
    rows = project.rows("out")
    assert sorted(row["case_id"] for row in rows) == sorted(names)
    # Each ran from the copy that was sent, and not from the controller's disk.
    assert all(row["log"].startswith("adbench-cases-") for row in rows)


@pytest.mark.parametrize("workers", [0, 2])
def test_test_modules_are_ordinary_tests_and_never_cases(project, workers):
    project.write("tests/shared.py", "def two(): return 2")
    project.write("tests/test_a.py", "import shared\ndef test_fails(): assert shared.two() == 1")
    project.write("tests/unused.py", "def three(): return 3")
    project.write("tests/conftest.py", "import setting_up")
    project.write("tests/setting_up.py", "print('ready')")
    project.write("tests/deep/b_test.py", "def test_passes(): pass")
    project.case("def run(): pass", name="tests/sample")
    output = run_pytest(project, "--adbench", "tests", "-n", workers, status=1)
    assert "1 failed, 2 passed" in output and "FAILED tests/test_a.py::test_fails" in output
    assert [row["case_id"] for row in project.rows()] == ["sample"]


def test_a_named_test_runs_without_the_corpus(project):
    project.write("test_a.py", "def test_one(): assert False\ndef test_two(): pass")
    assert "1 failed in" in run_pytest(project, "--adbench", "test_a.py::test_one", status=1)


@pytest.mark.parametrize("workers", [0, 2])
def test_plain_pytest_runs_the_configured_cases_beside_its_own_tests(project, workers):
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\nadbench_cases = gradients")
    project.case("def run(): 1 / 0", name="gradients/faulty")
    project.write("tests/test_ordinary.py", "def test_other(): pass")
    assert "1 failed, 1 passed in" in run_pytest(project, "-n", workers, status=1)
    assert [row["case_id"] for row in project.rows()] == ["faulty"]


def test_plain_pytests_arguments_choose_among_the_configured_cases(project):
    project.write("pytest.ini", "[pytest]\nadbench_cases = tests/cases")
    for name in "one", "two":
        project.case("def run(): pass", name=f"tests/cases/{name}")
    project.write("tests/test_ordinary.py", "def test_other(): pass")
    counts = {"tests": 3, "tests/test_ordinary.py::test_other": 1, "tests/cases/one/case.toml": 1}
    for argument, count in counts.items():
        assert f"\n{count} test" in run_pytest(project, "--collect-only", "-q", argument, status=0)
    project.write("pytest.ini", "[pytest]\nadbench_cases = tests/casse")
    assert "casse does not exist" in run_pytest(project, status=4)
