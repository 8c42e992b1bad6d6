"""The commands, as a user calls them."""

import json
import os
import pty
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from uv import find_uv_bin

from adbench import locations


@pytest.mark.parametrize(
    ("body", "known", "flags", "status", "verdict"),
    [
        ("pass", "", [], 0, "ok"),
        ("1 / 0", "", [], 1, "unexpected"),
        ("1 / 0", "error", ["--strict"], 0, "reproduced"),
        ("1 / 0", "crash", [], 1, "changed"),
        ("pass", "crash", [], 0, "fixed"),
        ("pass", "crash", ["--strict"], 1, "fixed"),
        ("import not_installed", "", [], 3, "unchecked"),
    ],
)
def test_exit_status(project, body, known, flags, status, verdict):
    folder = project.case(f"def run(): {body}", known and f'[[known]]\noutcome = "{known}"')
    project.adbench("run", folder, *flags, status=status)
    assert [row["verdict"] for row in project.rows()] == [verdict]


@pytest.mark.parametrize(
    "arguments",
    [
        ["no-such-case"],
        ["--timeout", "nan"],
        ["--memory", "much"],
        ["-j", "0"],
        ["--env", "."],
        ["--variant", "absent"],
        ["--results", "s.py"],
        ["bad"],
    ],
)
def test_a_wrong_call_runs_nothing(project, arguments):
    project.write("s.py", "pass")
    project.case("def run(): pass", "typo = 1", name="bad")
    assert project.adbench("run", "s.py", *arguments, status=2).stderr
    assert not (project.path / "adbench-results").exists()


def test_without_enzyme_a_run_says_how_to_add_it_and_downloads_nothing(project, cache):
    done = project.adbench("run", project.write("a.py", "pass"), project.write("b.jl", "1"))
    assert len([line for line in done.stdout.splitlines() if "--env enzyme==" in line]) == 1
    assert [row["case_id"] for row in project.rows()] == ["a"]
    assert not (cache / "julia").exists()


def test_progress_is_plain_lines_in_a_log_and_a_bar_on_a_terminal(project):
    project.write("s.py", "pass")
    logged = project.adbench("run", "s.py").stdout
    assert "[1/1] s on jax" in logged and "\x1b" not in logged
    screen, terminal = pty.openpty()
    with project.start("run", "s.py", stdout=terminal, env={**os.environ, "TERM": "xterm"}):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert "━" in shown.decode() and b"[1/1]" not in shown


def test_list_shows_the_corpus(project):
    table = project.adbench("list").stdout
    cases = json.loads(project.adbench("list", "--format", "json").stdout)
    assert "equinox-972-compile-loop" in {case["id"] for case in cases}
    assert all(case["id"] in table for case in cases)
    assert max(map(len, table.splitlines())) <= 80


def test_doctor_says_what_works_and_how_to_get_the_rest(project):
    output = project.adbench("doctor").stdout
    assert "ok: jax" in output and "missing: enzyme" in output and "enzyme==" in output


def test_the_host_never_imports_a_framework(project):
    project.write("s.py", "pass")
    variables = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    log = project.adbench("run", "s.py", env=variables).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "pyarrow" in imported and not imported & {"jax", "juliacall", "equinox"}


@pytest.mark.index
def test_the_wheel_does_the_same_job_in_any_folder(project, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    build = [find_uv_bin(), "build", "--quiet", "--wheel", "--out-dir", site]
    subprocess.run(build, cwd=locations.PACKAGE.parent, check=True)
    with zipfile.ZipFile(next(site.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    variables = {**os.environ, "PYTHONPATH": str(site)}
    where = "from adbench.locations import JULIA_PACKAGE as p; print(p / 'Project.toml', end='')"
    julia = subprocess.check_output([sys.executable, "-Pc", where], env=variables, text=True)
    assert Path(julia).is_relative_to(site) and Path(julia).is_file()
    assert "published dataset" in project.adbench("report", env=variables).stderr
    project.adbench("run", "jax-23854-*", "--variant", "default", env=variables)
    assert [row["outcome"] for row in project.rows()] == ["pass"]


def test_a_title_that_the_locale_cannot_write_is_escaped(project):
    project.write("c.toml", 'title = "Noël"\ncomputation = { function = "x", inputs.x = 1.0 }')
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert r"No\xebl" in project.adbench("list", "c.toml", env=ascii_only).stdout
