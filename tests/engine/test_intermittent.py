"""A failure that comes and goes stays visible, and is counted without bias."""

import json
import subprocess
import sys

import pytest
from support.rows import make_row

from adbench.results import dataset

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="warm starts need Linux")

ONLY_WARM = "import sys\nassert not any('fork_server' in word for word in sys.orig_argv), 'raced'"


@pytest.mark.slow
def test_a_failure_that_its_rerun_does_not_confirm_is_shown_everywhere(project):
    project.write("race.py", ONLY_WARM)
    output = project.adbench("run", "race.py", "--strict", status=1).stdout
    assert "wrong, unconfirmed: AssertionError: raced" in output and "No surprises" not in output
    (cell,) = json.loads(project.adbench("report", "--format", "json").stdout)["results"]
    assert (cell["outcome"], cell["verdict"]) == ("wrong", "flaky")
    project.adbench("run", "race.py", "--fresh", "--results", "calm")
    assert "flaky in NEW: wrong from a" in project.adbench("diff", "calm", "adbench-results").stdout
    command = [sys.executable, "-m", "pytest", "--adbench", "race.py"]
    output = subprocess.run(command, cwd=project.path, capture_output=True, text=True).stdout
    assert "1 xfailed" in output and "FLAKY race::default" in output


def test_repeats_count_first_tries_whatever_their_reruns_give(project):
    tally = project.write("tally", "")
    # The first, third and fifth warm attempts fail, and every rerun passes.
    project.write(
        "coin.py",
        f"""
        import sys
        if any("fork_server" in word for word in sys.orig_argv):
            with open({str(tally)!r}, "a") as file:
                file.write("x")
                assert file.tell() % 2 == 0
        """,
    )
    assert "wrong 3 of 6" in project.adbench("run", "coin.py", "--repeat", 6, "-j", 1).stdout
    assert sorted(row["outcome"] for row in project.rows()) == ["pass"] * 3 + ["wrong"] * 3


def test_an_unconfirmed_failure_is_repeated_like_any_other(project):
    project.write("race.py", ONLY_WARM)
    project.adbench("run", "race.py", "--repeat-failures", 3)
    assert len(project.rows()) == 3


def test_the_last_repeat_of_a_known_failure_starts_fresh(project):
    project.write("cases/race.py", ONLY_WARM)
    known = 'known = [{ outcome = "wrong", certain = false }]'
    project.write("cases/race.toml", f'title = "Race"\nscript = "race.py"\n{known}')
    assert "wrong 2 of 3" in project.adbench("run", "cases", "--repeat-failures", 3).stdout
    assert sorted((row["attempt"], row["start"], row["outcome"]) for row in project.rows()) == [
        (1, "warm", "wrong"),
        (2, "warm", "wrong"),
        (3, "fresh", "pass"),
    ]


@pytest.mark.parametrize(
    ("outcomes", "verdict", "alike"),
    [
        ([("crash", "pass")], "flaky", 1),
        ([("crash", "pass"), ("crash", "crash"), (None, "pass")], "flaky", 2),
        ([("broken", "pass")], "ok", 1),
        ([("pass", "out_of_memory")], "unexpected", 1),
    ],
)
def test_stored_rows_are_read_by_their_warm_outcome_too(project, outcomes, verdict, alike):
    rows = [make_row("a", o, warm_outcome=w, attempt=n) for n, (w, o) in enumerate(outcomes, 1)]
    dataset.append(project.path, rows)
    output = project.adbench("report", "--results", ".", "--format", "json").stdout
    (cell,) = json.loads(output)["results"]
    assert (cell["verdict"], cell["alike"]) == (verdict, alike)
