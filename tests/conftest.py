import os
import signal
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import settings
from support.jobs import ENZYME_PROJECT, JULIA, prepare, run_job

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell starts a background job with SIGINT ignored, which the tested commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("julia") and not JULIA:
        pytest.skip("no Julia: put it on PATH, or name it in PYTHON_JULIACALL_EXE")
    if item.get_closest_marker("enzyme") and not ENZYME_PROJECT:
        pytest.skip("no Enzyme: name a project with Enzyme and PythonCall in ADBENCH_TEST_ENZYME")
    for marker in "torch", "enzyme_jax":
        variable = f"ADBENCH_TEST_{marker.upper()}"
        if item.get_closest_marker(marker) and not os.environ.get(variable):
            pytest.skip(f"no {marker}: name a Python environment that has it in {variable}")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory, worker_id):
    """One cache for all xdist workers, so that a release is built once, and never the user's."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ADBENCH_CACHE", str(folder))
        patch.delenv("PYTHON_JULIACALL_PROJECT", raising=False)
        yield folder


@pytest.fixture(scope="session")
def jax_env(cache):
    return prepare("jax", sys.executable)


@pytest.fixture(scope="session")
def julia_project(tmp_path_factory):
    project = tmp_path_factory.mktemp("julia")
    (project / "Project.toml").touch()
    return project


@pytest.fixture(scope="session")
def julia_env(cache, julia_project):
    return prepare("enzyme", julia_project, "process")


@pytest.fixture(scope="session")
def enzyme_env(cache):
    return prepare("enzyme", ENZYME_PROJECT)


@dataclass
class Project:
    """A user's folder, with cases in it."""

    path: Path

    def write(self, name, text):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text), encoding="utf-8")
        return file

    def case(self, code, toml="", *, name="sample", suffix=".py"):
        self.write(f"{name}/case{suffix}", code)
        return self.write(f"{name}/case.toml", 'title = "A case"\n' + textwrap.dedent(toml)).parent

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [sys.executable, "-m", "adbench", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.path, text=True, **options)

    def adbench(self, *arguments, status=0, **options):
        with self.start(*arguments, **options) as process:
            out, err = process.communicate()
        assert "Traceback" not in err, err
        assert process.returncode == status, out + err
        return subprocess.CompletedProcess(arguments, status, out, err)

    def rows(self, folder="adbench-results"):
        return pq.read_table(self.path / folder).to_pylist()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def script(project, jax_env):
    return lambda code, **options: run_job(project.write("script.py", code), jax_env, **options)


@pytest.fixture
def native(project, jax_env):
    return lambda code, toml="", **options: run_job(project.case(code, toml), jax_env, **options)
