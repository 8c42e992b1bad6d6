"""search, info, report and diff, called in this process because the imports are most of a call."""

import json

import pytest
from support.published import published
from support.rows import make_row
from typer.testing import CliRunner

from adbench.cases.discovery import find_cases
from adbench.cli.app import app
from adbench.errors import UsageError
from adbench.outcome import FAILURES
from adbench.report import selection
from adbench.results import dataset


@pytest.fixture
def say(project, monkeypatch):
    monkeypatch.chdir(project.path)
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False).stdout


@pytest.fixture
def own_rows(project):
    old, new = ({"jax": j, "lineax": x} for j, x in [("0.4.35", "0.0.7"), ("0.8.2", "0.0.8")])
    new |= {f"package-{n}": "1.0" for n in range(80)}
    rows = [
        make_row("solve", "pass", "0.4.35", packages=old),
        make_row("solve", "error", "0.8.2", packages=new),
        make_row("stuck", "crash", "0.4.35", packages=old),
        make_row("stuck", "crash", "0.8.2", packages=new),
    ]
    dataset.create(project.path / "adbench-results")
    dataset.append(project.path / "adbench-results", rows)


def test_the_published_report_is_short_even_beside_rows_of_ones_own(say, own_rows):
    lines = say("report", "--results", "published").splitlines()
    assert len(lines) <= 120 and max(map(len, lines)) <= 80
    assert not any(line.startswith("jax 0.4.26") for line in lines)
    assert any(line.startswith("--full has") for line in lines)
    few = say("report", "--results", "published", "--env", "jax==0.4.26", "--env", "jax==0.5.2")
    assert "jax 0.4.26*" in few
    one = say("report", "--results", "published", "--env", "JAX == 0.10.2")
    assert len(one.splitlines()) <= 23 and "No surprises" in one and "enzyme-jax 0" not in one


def test_a_folder_named_published_wins(say, project):
    dataset.create(project.path / "published")
    dataset.append(project.path / "published", [make_row()])
    assert "Jobs: 1 ok" in say("report", "--results", "published")


def test_failing_lists_the_gravest_first_and_nothing_intended(say):
    text = say("report", "--failing", "--env", "jax==0.10.2")
    places = [text.index(case) for case in ("jax-37635-", "xla-48719-", "jax-16579-", "jax-40343-")]
    assert places == sorted(places) and "jax-21723-" not in text and "equinox-745-" not in text


@pytest.mark.parametrize(
    ("spec", "listed", "unlisted"),
    [
        ("torch==2.12.1", ["pytorch-183604-"], ["jax-21723-"]),
        ("torch==2.14.0", ["pytorch-196696-"], ["pytorch-183604-"]),
        # One case has rows there.
        ("jax==0.7.2", ["jax-32157-", "jax-37635-"], ["jax-21723-", "jax-23854-"]),
    ],
)
def test_failing_fills_in_a_release_that_was_not_swept(say, spec, listed, unlisted):
    text = say("report", "--failing", "--env", spec)
    assert f"Known to fail on {spec.replace('==', ' ')}, with no row here" in text
    assert [text.count(case) for case in listed + unlisted] == [1] * len(listed) + [0] * len(
        unlisted
    )


@pytest.mark.parametrize("spec", ["jax==9.0", "enzyme==0.13.100", "jax==0.4.1"])
def test_failing_presumes_nothing_of_a_release_outside_the_dated_ranges(say, spec):
    with pytest.raises(UsageError, match="no row is from"):
        say("report", "--failing", "--env", spec)


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        ("torch==2.13.0", ["torch 2.13.0+cpu", *(f"torch 2.13.0+cpu #{n}" for n in range(2, 9))]),
        ("enzyme-ad==0.0.16", ["enzyme-jax 0.0.16"]),
        ("jax==0.4.33", ["jax 0.4.33 #1", "jax 0.4.33 #2"]),
        ("jax==0.4.33,equinox==0.11.6", ["jax 0.4.33 #2"]),
        ("jax==0.0.1", []),
    ],
)
def test_which_environments_a_spec_names(spec, names):
    assert [column.name for column in selection.columns_named(spec, published())] == names


def test_a_release_means_its_main_environment_and_not_those_of_libraries():
    results = published().results
    ids = selection.env_ids_named("torch==2.13.0", results)
    libraries = selection.env_ids_named("torch==2.13.0,kornia", results)
    (plain,) = selection.plainest(ids, results)
    assert len(results.where("env_id", [plain])) > 300
    assert selection.plainest(libraries, results) == libraries and len(libraries) == 6


def test_a_report_takes_cases_and_refuses_those_without_rows(say, own_rows):
    rows = json.loads(say("report", "SOL", "--env", "jax==0.8.2", "--format", "json"))["results"]
    assert [(row["case_id"], row["outcome"]) for row in rows] == [("solve", "error")]
    for arguments, cause in (["s"], "starts 2 ids"), (["jax-21723"], "no row is of"):
        with pytest.raises(UsageError, match=cause):
            say("report", *arguments)
    with pytest.raises(UsageError, match="no row is from"):
        say("report", "--env", "jax==9")


def test_the_start_of_an_id_names_one_case():
    assert [case.id for case in find_cases([" JAX-677"])] == ["jax-677-huge-graph"]
    with pytest.raises(UsageError, match=r"starts \d+ ids"):
        find_cases(["jax-4"])


@pytest.mark.parametrize(
    "command",
    ["report", "report --full", "report --format markdown", "diff jax==0.4.35 jax==0.8.2 --full"],
)
def test_every_package_that_differs_is_named(say, own_rows, command):
    text = " ".join(say(*command.split()).split())
    assert "lineax 0.0.7" in text and all(f"package-{n} " in text for n in range(80))


def test_diff_lists_what_still_fails_only_if_asked(say, own_rows):
    sides = "jax==0.4.35", "jax==0.8.2"
    assert "still_failing" not in json.loads(say("diff", *sides, "--format", "json"))
    assert "in the same way: 1\n  stuck: crash" in say("diff", *sides, "--failing")


def test_search_reads_a_log_and_says_where_its_case_fails(say, project):
    (cell,) = selection.narrowed(published(), ["jax-39264"], ["jax==0.10.0"]).cells[:1]
    log = published().results.fetch([cell.position], ["log"])[cell.position]["log"]
    noise = "epoch finished with a loss of 0.25\n" * 20_000
    (project.path / "crash.log").write_text(noise + log + noise, encoding="utf-16", newline="\r\n")
    lines = say("search", "crash.log").splitlines()
    assert lines[0].startswith("jax-39264-") and "Fails on jax 0.10.0 (passes on" in " ".join(lines)
    with pytest.raises(UsageError, match="no such file"):
        say("search", "absent.log")


@pytest.mark.parametrize(
    "message",
    [
        "element 0 of tensors does not require grad and does not have a grad_fn",
        "TypeError: grad requires real- or complex-valued inputs, but got int32",
        "NotImplementedError: Differentiation rule for 'custom_lin' not implemented",
    ],
)
def test_search_says_when_no_case_really_fits(say, message):
    assert say("search", message).startswith("No case")
    assert not any(hit["fits"] for hit in json.loads(say("search", message, "--format", "json")))


def test_search_tells_a_whole_signature_from_a_message_alone(say, project):
    message = "IndexError: list index out of range"
    assert "so the cause may be unrelated" in say("search", message)
    stack = f'  File "util.py", line 9, in subs_list2\n{message}\nERROR: could not upload the log'
    (project.path / "é.log").write_text(f"Démarrage de l'entraînement\n{stack}", "cp1252")
    (hit, *_) = json.loads(say("search", "é.log", "--format", "json"))
    assert (hit["id"][:9], hit["match"], hit["fits"]) == ("jax-20267", "signature", True)


def test_search_keeps_to_what_fails_in_an_environment(say):
    def found(spec):
        return json.loads(say("search", "segfault", "--env", spec, "--format", "json"))

    there = selection.narrowed(published(), [], ["jax==0.10.2"]).cells
    ids = {hit["id"] for hit in found("jax==0.10.2")}
    assert ids and ids <= {cell.key[0] for cell in there if cell.outcome in FAILURES}
    # No row is from this release, so the case's known range speaks.
    assert ("jax-33348", True) in [(hit["id"][:9], hit["presumed"]) for hit in found("jax==0.7.0")]


@pytest.mark.parametrize(
    ("case", "facts"),
    [
        (
            "jax-21723",
            ["issues/21723", "Got: nan, nan", "Right: 0, 0", "Workaround", "sum(x ** 2)"],
        ),
        ("equinox-745", ["pull/749", "jax 0.4.20, 0.4.28 ", "Signature: ValueError", "raise Val"]),
        ("jax-33348", ["Fatal Python error: Segmentation fault", "Workaround: the variant no-"]),
        ("pytorch-183604", ["Known ranges\n  torch>=2.11.0,<=2.12.1  wrong"]),
        ("jax-39799", ["What works: the variant normal"]),
    ],
)
def test_info(say, case, facts):
    text = say("info", case)
    assert [fact for fact in facts if fact not in text] == []


def test_info_on_a_case_of_which_there_are_only_rows(say, own_rows):
    assert "On jax 0.8.2\n  error" in say("info", "solv")


def test_repro_pins_the_newest_release_that_fails(say, project):
    say("repro", "jax-34139", "--newest-failing", "--output", "r.py")
    assert "jax==0.10.2" in (project.path / "r.py").read_text()
    say("repro", "xla-48719", "--newest-failing", "--output", "r.py")
    assert "jax==0.11.2" in (project.path / "r.py").read_text()


def test_info_offers_a_workaround_only_on_a_release_where_it_passes(say, project):
    project.case("def run(): pass", "variants.w.workaround = true")
    rows = [make_row("sample", "wrong", version) for version in ("1", "2", "3")]
    rows += [make_row("sample", o, v, variant="w") for o, v in [("pass", "1"), ("wrong", "2")]]
    dataset.create(project.path / "rows")
    dataset.append(project.path / "rows", rows)
    one, two, three = (
        say("info", "sample", "--results", "rows", "--env", f"jax=={v}") for v in "123"
    )
    assert "Workaround: the variant w" in one and "Workaround" not in two + three
    assert "It fails too on jax 2." in two and "not been checked on jax 3." in three


@pytest.mark.parametrize("flags", [(), ("--failing",)])
def test_diff_never_takes_a_lucky_pass_for_a_fix(say, project, flags):
    (case,) = find_cases(["enzyme-2858"])
    same = {"framework": "enzyme", "case_hash": case.hash(case.variants["default"], "enzyme")}
    rows = [
        make_row(case.id, outcome, version, packages={"enzyme": version}, **same)
        for outcome, version in [("wrong", "0.13.46"), ("pass", "0.13.47")]
    ]
    dataset.create(project.path / "adbench-results")
    dataset.append(project.path / "adbench-results", rows)
    found = json.loads(
        say("diff", "enzyme==0.13.46", "enzyme==0.13.47", "--format", "json", *flags)
    )
    assert (len(found["fixes"]), len(found["not_compared"])) == (0, 1)
