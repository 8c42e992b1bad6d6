"""The founding failures, on real releases."""

import json
import re

import pytest

from adbench import locations, machine
from adbench.cases.discovery import find_cases
from adbench.cases.library import Library
from adbench.reading import Results
from adbench.report.model import build_report


def test_every_corpus_case_is_well_named_and_has_a_source():
    cases = find_cases([])
    assert len(cases) >= 5
    for case in cases:
        number = re.fullmatch(r"[a-z]+-(\d+)-[a-z0-9-]+", case.id)[1]
        assert case.source.startswith("https://") and case.source.endswith(f"/{number}")


def test_the_published_rows_agree_with_the_cases_as_they_stand():
    cases = find_cases([])
    report = build_report(Results(locations.PUBLISHED_RESULTS), Library(cases))
    assert {cell.key for cell in report.cells} == {(c.id, v) for c in cases for v in c.variants}
    assert [cell.name for cell in report.cells if cell.outdated or cell.outcome == "broken"] == []
    assert (report.surprises, report.results.faults) == ([], [])


@pytest.mark.index
def test_the_custom_jvp_bug_is_in_one_release_and_not_in_a_later_one(project):
    # https://github.com/patrick-kidger/equinox/issues/745
    project.adbench("run", "equinox-745-*", "--env", "jax==0.4.28", "--env", "jax==0.5.2")
    rows = {(row["framework_version"], row["variant"]): row for row in project.rows()}
    old, new = rows["0.4.28", "default"], rows["0.5.2", "default"]
    assert (old["outcome"], old["verdict"]) == ("error", "reproduced")
    assert old["signature"].startswith("ValueError: Received keyword tangent @ ")
    assert dict(old["packages"]).items() >= {"equinox": "0.11.4", "numpy": "1.26.4"}.items()
    assert (new["verdict"], new["value"]) == ("ok", [pytest.approx(-1.2484405)])
    assert [
        key for key, row in rows.items() if key[0] == "0.5.2" and row["outcome"] != "pass"
    ] == []


@pytest.mark.index
@pytest.mark.skipif(machine.mapping_limit() != 65530, reason="needs Linux's default mapping limit")
def test_the_compile_loop_leaks_and_then_really_segfaults(project):
    # https://github.com/patrick-kidger/equinox/issues/972
    variants = ["--variant", "default", "--variant", "segfault*"]
    project.adbench("run", "equinox-972-*", *variants, "--env", "jax==0.5.2")
    rows = {row["variant"]: row for row in project.rows()}
    leak = json.loads(rows["default"]["extra"])["leak"]
    assert leak["mappings_per_repetition"] == pytest.approx(12, abs=0.5)
    assert 5000 < leak["dies_at"] < 5700
    assert (rows["segfault"]["signal"], rows["segfault-control"]["outcome"]) == ("SIGSEGV", "pass")
