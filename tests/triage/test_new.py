"""`adbench new`."""

import json
import sys
import tomllib

import pytest

from adbench.cases.discovery import find_cases
from adbench.triage.lookalikes import lookalikes


def test_a_failing_script_becomes_a_case_that_claims_only_what_was_seen(project, jax_env):
    project.write("helper.py", "def fail(): raise KeyError('a (b) [c]')")
    project.write("my bug.py", "\ufeffimport helper\r\nhelper.fail()\r\n")
    project.adbench("new", "my bug.py", "--output", "cases/bug", "--timeout", "50")
    table = tomllib.loads((project.path / "cases/bug/case.toml").read_text())
    assert [known["when"] for known in table["known"]] == [{"jax": f"=={jax_env.packages['jax']}"}]
    assert table["limits"] == {"timeout": 50}
    (project.path / "helper.py").unlink()
    project.adbench("run", "cases/bug")
    assert [(r["outcome"], r["verdict"]) for r in project.rows()] == [("error", "reproduced")]


def test_a_script_that_passes_has_no_known_failure(project):
    project.write("a.py", "pass")
    assert "did not fail" in project.adbench("new", "a.py", "--output", "a").stdout
    assert find_cases([str(project.path / "a")])[0].variants["default"].known == ()


@pytest.mark.parametrize(
    ("script", "output", "status", "cause"),
    [
        ("a.py", "taken", 2, "nothing is overwritten"),
        ("a.py", "a.py", 2, "nothing is overwritten"),
        ("missing.py", "new", 2, "cannot be read"),
        ("taken/notes.txt", "new", 2, "not a script"),
        ("a.py", "new", 3, "nothing was written"),
    ],
)
def test_nothing_is_written_when_it_cannot_be_done(project, script, output, status, cause):
    project.write("a.py", "import absent_package")
    project.write("taken/notes.txt", "mine")
    assert cause in project.adbench("new", script, "--output", output, status=status).stderr
    assert sorted(p.name for p in project.path.rglob("*")) == ["a.py", "notes.txt", "taken"]


@pytest.mark.slow
def test_a_known_signature_names_its_case(project):
    project.adbench("repro", "xla-48719-*", "--output", "mine.py", "--env", sys.executable)
    done = project.adbench("new", "mine.py", "--output", "mine")
    assert "This looks like xla-48719-" in done.stdout


@pytest.mark.parametrize(
    ("outcome", "signature", "weak"),
    [("crash", "SIGSEGV", True), ("wrong", "wrong value", False)],
)
def test_a_signature_that_names_no_bug_claims_no_match(outcome, signature, weak):
    row = {"outcome": outcome, "signature": signature, "signature_weak": weak}
    assert list(lookalikes(row)) == []


def test_the_package_that_differs_is_blamed_and_needed(project):
    flags = []
    for version in "1", "2":
        site = project.path / f"env{version}/extra"
        project.write(site / f"opt-{version}.dist-info/METADATA", f"Name: opt\nVersion: {version}")
        project.write(site / "opt.py", f"def step(): return 1 / ({version} - 1)")
        launcher = f'#!/bin/sh\nPYTHONPATH={site} exec {sys.executable} "$@"\n'
        project.write(site.parent / "bin/python", launcher).chmod(0o755)
        flags += ["--env", site.parent]
    project.write("data.txt", "1")
    project.write(
        "s.py",
        "import opt, pathlib\npathlib.Path(__file__).with_name('data.txt').read_text()\nopt.step()",
    )
    project.adbench("new", "s.py", "--output", "bug", *flags)
    table = tomllib.loads((project.path / "bug/case.toml").read_text())
    (known,) = table["known"]
    assert (known["when"]["opt"], known["outcome"], "certain" in known) == ("==1", "error", False)
    assert (table["needs"], table["files"]) == ({"packages": {"opt": "*"}}, ["data.txt"])


def test_a_notebook_becomes_a_case_with_the_data_that_it_reads(project):
    source = "assert open('data/x.txt').read() == 'two'"
    cell = {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}
    notebook = {"nbformat": 4, "nbformat_minor": 2, "metadata": {}, "cells": [cell]}
    project.write("data/x.txt", "one")
    project.write("bug.ipynb", json.dumps(notebook))
    project.adbench("new", "bug.ipynb", "--output", "draft")
    table = tomllib.loads((project.path / "draft/case.toml").read_text())
    assert (table["script"], table["files"]) == ("bug.py", ["data/x.txt"])
    assert [known["outcome"] for known in table["known"]] == ["wrong"]
