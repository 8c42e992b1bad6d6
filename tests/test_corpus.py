"""The corpus, its published rows, and the founding failures on real releases."""

import json
import re
from collections import Counter, defaultdict

import pytest

from adbench import locations
from adbench.cases.discovery import find_cases
from adbench.cases.library import Library
from adbench.frameworks.jax import STANDARD_RELEASES
from adbench.outcome import FAILURES, UNDECIDED
from adbench.process import machine
from adbench.report.model import build_report
from adbench.results.reader import Results


@pytest.fixture(scope="module")
def cases():
    return find_cases([])


@pytest.fixture(scope="module")
def published(cases):
    return build_report(Results(locations.PUBLISHED_RESULTS), Library(cases))


def test_every_case_reads_like_a_bug_report(cases):
    for case in cases:
        if case.id.startswith("found-"):
            assert any(case.id.startswith(f"found-{name}-") for name in case.frameworks), case.id
        else:
            number = re.fullmatch(r"[a-z]+-(\d+)-[a-z0-9-]+", case.id)[1]
            assert case.source.startswith("https://") and case.source.endswith(f"/{number}")
        assert case.label and case.variants["default"].note, case.id
        assert any(variant.known for variant in case.variants.values()), case.id
        assert any(v.note.startswith("Control") for v in case.variants.values()), case.id
    sources = [case.source for case in cases if case.source]
    assert len(set(sources)) == len(sources) >= 100


def test_no_control_is_held_to_the_short_time_limit_that_tells_a_hang(cases):
    controls = [(c.id, v) for c in cases for v in c.variants.values() if not v.known]
    limits = {(case_id, v.name): v.settings.limits.timeout for case_id, v in controls}
    assert [name for name, limit in limits.items() if limit and limit < 60] == []


def test_the_published_rows_agree_with_the_cases_as_they_stand(cases, published):
    assert [cell.name for cell in published.cells if cell.outdated] == []
    assert [cell.name for cell in published.surprises if not cell.flaky] == []
    assert published.results.faults == []
    rows = published.results.fetch(published.results.positions, ["outcome", "verdict"]).values()
    assert {row["verdict"] for row in rows} == {"ok", "reproduced", "unchecked"}
    assert "broken" not in {row["outcome"] for row in rows}
    assert sum(f.stat().st_size for f in locations.PUBLISHED_RESULTS.iterdir()) < 10**7


def test_every_case_has_been_seen_to_fail_and_to_pass(cases, published):
    failed = {c.key[0] for c in published.cells if c.outcome in FAILURES and c.key[1] == "default"}
    passed = {c.key[0] for c in published.cells if c.outcome == "pass" and c.key[1] != "default"}
    # Reported on a GPU and on Julia 1.11, and no row is from either.
    unseen = {"jax-23854-map-callback", "enzyme-2869-complex-matrix-product"}
    assert failed ^ unseen == passed == {case.id for case in cases}


def test_every_jax_variant_has_a_row_on_each_release_of_the_ladder(cases, published):
    wanted = {
        (case.id, variant.name, spec)
        for case in cases
        for variant in case.variants.values()
        for spec in STANDARD_RELEASES
        if "jax" in variant.code
    }
    assert wanted - {(*cell.key, cell.column.env_spec) for cell in published.cells} == set()


@pytest.mark.parametrize(("framework", "releases"), [("torch", 3), ("enzyme-jax", 2)])
def test_every_variant_has_rows_on_several_releases(cases, published, framework, releases):
    rows = Counter(cell.key for cell in published.cells if cell.column.framework == framework)
    wanted = [(c.id, v.name) for c in cases for v in c.variants.values() if framework in v.code]
    assert wanted and [key for key in wanted if rows[key] < releases] == []


@pytest.mark.parametrize("release", ["0.13.46", "0.13.173"])
def test_every_enzyme_variant_has_a_row_on_the_two_newest_releases(cases, published, release):
    cells = [cell for cell in published.cells if cell.column.framework == "enzyme"]
    run = {cell.key for cell in cells if cell.column.framework_version == release}
    wanted = {(c.id, v.name) for c in cases for v in c.variants.values() if "enzyme" in v.code}
    assert wanted and wanted - run == set()


def test_every_workaround_has_run_on_each_release_where_its_case_fails(published):
    def place(cell):
        return cell.key[0], cell.column.name

    run = {(*place(c), c.key[1]) for c in published.cells if c.outcome not in UNDECIDED}
    wanted = {
        (*place(cell), variant.name)
        for cell in published.cells
        if cell.outcome in FAILURES and cell.key[1] == "default"
        for variant in published.library.case(cell.key[0]).variants.values()
        if variant.is_workaround and not variant.settings.needs.gpu
    }
    assert wanted and sorted(wanted - run) == []


def test_no_published_row_has_a_local_path(published):
    rows = published.results.fetch(published.results.positions, ["case_id", "message", "log"])
    path = re.compile(r"~/|(?<![\w>])/(home|root|tmp|Users)/")
    assert {row["case_id"] for row in rows.values() if path.search(str(row))} == set()


def test_every_failure_has_three_attempts_and_a_fresh_one(published):
    results, jobs = published.results, defaultdict(list)
    columns = ["case_id", "variant", "env_id", "outcome", "start"]
    for row in results.fetch(results.positions, columns).values():
        jobs[row["case_id"], row["variant"], row["env_id"]].append(row)
    short = {
        case_id
        for (case_id, _, _), rows in jobs.items()
        if any(row["outcome"] in FAILURES for row in rows)
        and (len(rows) < 3 or all(row["start"] == "warm" for row in rows))
    }
    # It crashes on few processors, so its rows are from another machine than the sweep's.
    assert short <= {"enzyme-1869-group-norm"}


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
@pytest.mark.slow
def test_the_compile_loop_leaks_and_then_really_segfaults(project):
    # https://github.com/patrick-kidger/equinox/issues/972
    variants = ["--variant", "default", "--variant", "segfault*"]
    project.adbench("run", "equinox-972-*", *variants, "--env", "jax==0.5.2")
    rows = {row["variant"]: row for row in project.rows()}
    leak = json.loads(rows["default"]["extra"])["leak"]
    assert leak["mappings_per_repetition"] == pytest.approx(12, abs=0.5)
    assert 5000 < leak["dies_at"] < 5700
    assert (rows["segfault"]["signal"], rows["segfault-control"]["outcome"]) == ("SIGSEGV", "pass")
