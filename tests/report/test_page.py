"""The page, in a real browser and offline."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.page import ROWS, choose, shown
from support.published import page_of, published, published_index
from support.rows import make_row

from adbench.cases.discovery import find_cases
from adbench.cases.library import Library
from adbench.report import scores
from adbench.report.model import build_report
from adbench.results import dataset
from adbench.results.reader import Results

HOSTILE = '</script></pre><img src=x onerror="document.title=1"> #&=+%'


def test_it_opens_on_what_fails_on_the_newest_and_can_choose_and_compare(page, address):
    scored = scores.scores(published())
    by_name = {column.name: score for column, score in scored.items()}
    page.goto(address)
    assert set(shown(page)) == {c.key[0] for n in scores.newest(scored) for c in scored[n].failing}
    choose(page, on="jax-0.10.2")
    assert shown(page) == [cell.key[0] for cell in by_name["jax 0.10.2"].failing]
    choose(page, outcome="crash")
    crashes = [c for c in published().cells if c.outcome == "crash"]
    assert set(shown(page)) == {c.key[0] for c in crashes if c.column.name == "jax 0.10.2"}
    choose(page, outcome="", vs="jax-0.11.2")
    assert "jax-34139-sinc-near-zero" in shown(page) and "jax-37635-digamma-negative" not in shown(
        page
    )
    choose(page, vs="", on="jax-0.7.1")
    expect(page.locator("#status")).to_contain_text("jax 0.7.1 ran only")


def test_back_and_reload_restore_every_view(page, address):
    page.goto(address)
    choose(page, on="jax-0.10.2")
    page.get_by_label("Search").press_sequentially("gradient")
    row = page.locator(ROWS).nth(20)
    row.get_by_role("button").click()
    expect(row.locator(".variant").first).to_be_visible()
    before, top = shown(page), page.evaluate("scrollY")
    # A case with no report has a badge beside its id.
    heading = before[20] + "found" * before[20].startswith("found-")
    row.locator(".title").click()
    expect(page.locator("#case .quiet").first).to_have_text(heading)
    page.reload()
    expect(page.locator("#case .quiet").first).to_have_text(heading)
    for step in page.go_back, page.reload:
        step()
        expect(row.locator(".variant").first).to_be_in_viewport()
        assert (shown(page), page.evaluate("scrollY")) == (before, top)
        expect(page.get_by_label("Search")).to_have_value("gradient")
    page.go_back()
    expect(page.get_by_label("Search")).to_have_value("")
    expect(page.locator("select[name=on]")).to_have_value("jax-0.10.2")


def test_search_finds_what_the_command_does(page, address):
    log = next((Path(__file__).parents[1] / "judging/logs").glob("xla-48719*")).read_text()
    page.goto(address)
    for query in (
        "Segmentation fault",
        "jax.nn.softmax",
        "NaN in the gradients of log_softm",
        "tridiag",
        "github.com/google/jax/issues/21723",
        " ".join(log.split()),
    ):
        page.get_by_label("Search").fill(query)
        assert shown(page) == published_index().search(query) != []
    page.get_by_label("Search").fill("constructor __proto__")
    assert shown(page) == []


def test_a_case_has_its_crash_and_its_notes(page, address):
    page.goto(f"{address}#case=xla-48719-cropping-window-abort&at=jax-0.4.28")
    expect(page.locator("#result h3")).to_contain_text("jax 0.4.28")
    expect(page.locator("#result pre")).to_contain_text("Fatal Python error: Aborted")
    expect(page.locator("#case")).to_contain_text("These releases have not been run.")
    page.goto(f"{address}#case=equinox-972-compile-loop")
    expect(page.locator("#case svg polyline").first).to_be_attached()


def test_the_keyboard_reaches_every_cell_through_one_tab_stop(page, address):
    page.goto(f"{address}#show=all")
    stops = page.locator("#list :is(a, button):visible")
    assert stops.evaluate_all("stops => stops.filter(stop => !stop.tabIndex).length") == 1
    page.locator("#releases summary").focus()
    for key in "Tab", "ArrowDown", "ArrowLeft", "Enter":
        page.keyboard.press(key)
    expect(page.locator(ROWS).nth(1).locator(".variant").first).to_be_visible()
    second = shown(page)[1]
    for key in "ArrowRight", "ArrowRight", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#case h2")).to_be_focused()
    page.go_back()
    expect(page.locator(f"[data-case={second}] td a").first).to_be_focused()


@pytest.mark.parametrize("width", [360, 800, 1280])
def test_nothing_is_off_screen_and_headings_stay_in_view(page, address, width):
    page.set_viewport_size({"width": width, "height": 700})
    for view in "case=equinox-972", "", "view=operations", "vs=jax-0.10.2", "q=det", "on=jax":
        page.goto(f"{address}#{view}")
        expect(page.locator(".matrix:visible").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.locator(ROWS).last.scroll_into_view_if_needed()
    for part in "#filters", "#matrix thead":
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_a_link_survives_a_rebuild_and_a_cases_text_stays_text(page, project):
    project.write("calm/case.py", "def run(): return '<b>mine</b>'")
    toml = 'title = "<script>document.title=1</script>"\nsource = "javascript:1"'
    (case,) = find_cases([str(project.write("calm/case.toml", toml))])
    library = Library([case])
    file = project.path / "page.html"

    def build(*rows):
        dataset.append(project.path, rows)
        file.write_text(page_of(build_report(Results(project.path), library)), encoding="utf-8")

    hostile = dict.fromkeys(["message", "signature", "log", "variant"], HOSTILE)
    same = case.hash(case.variants["default"], "jax")
    build(make_row("calm", case_hash=same), make_row(HOSTILE, "error", **hostile))
    page.goto(file.as_uri())
    page.locator("#matrix td a").click()
    expect(page.locator("#result pre")).to_have_text(HOSTILE)
    build(make_row("a", "crash", "0.4.0"), make_row(HOSTILE, "pass", "0.6.0", variant=HOSTILE))
    page.reload()
    expect(page.locator("#result h3")).to_contain_text("jax 0.5.2")
    expect(page.locator("#result pre")).to_have_text(HOSTILE)
    page.goto(f"{file.as_uri()}#case=calm")
    expect(page.locator("#case")).to_contain_text("<b>mine</b>")
    assert page.locator("img, a[href^=javascript]").count() == 0
    assert page.title() == "calm · adbench report"
    page.goto(f"{file.as_uri()}#on=jax-9")
    expect(page.locator("#status")).to_contain_text("This page has no release jax-9")


def test_a_workaround_is_offered_only_on_a_release_where_it_passes(page, project):
    (case,) = find_cases(
        [
            str(
                project.case(
                    "def run(): pass", "variants.w = { workaround = true, note = 'Do so.' }"
                )
            )
        ]
    )
    rows = [make_row("sample", "wrong", version) for version in ("1", "2", "3")]
    rows += [make_row("sample", o, v, variant="w") for o, v in [("pass", "1"), ("wrong", "2")]]
    dataset.append(project.path, rows)
    file = project.write("page.html", page_of(build_report(Results(project.path), Library([case]))))
    for version, term in ("1", "Workaround on jax 1"), ("2", "Fails too"), ("3", "Not checked"):
        page.goto(f"{file.as_uri()}#case=sample&at=jax-{version}")
        expect(page.locator("#case [data-workaround]")).to_have_text(term)
        assert ("Do so." in page.locator("#case .facts").first.inner_text()) == (version == "1")


@pytest.mark.parametrize("is_reloaded", [False, True])
def test_the_link_to_the_table_leads_back_to_the_same_place(page, address, is_reloaded):
    page.goto(f"{address}#on=jax-0.10.2&show=all")
    row = page.locator(ROWS).nth(90)
    row.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    row.locator(".title").click()
    page.locator("#case .matrix a").last.click()
    if is_reloaded:
        page.reload()
    page.get_by_text("← The table").click()
    expect(row).to_be_in_viewport()
    assert is_reloaded or page.evaluate("scrollY") == top


def test_a_link_that_is_not_quite_right_gives_a_message_and_the_case(page, address):
    for view, words in (
        ("case=jax-1052", "starts with jax-1052 is jax-1052-where-unused-branch"),
        ("case=jax-1052&at=jax-9", "no release jax-9"),
        ("case=jax-1052&at=jax-0.7.1", "not run on jax 0.7.1"),
        ("case=jax-1052&variant=none", "No variant none"),
    ):
        page.goto(f"{address}#{view}")
        expect(page.locator("#case")).to_contain_text(words)
        expect(page.locator("#case h2")).to_contain_text("The branch that where")
    page.goto(f"{address}#case=found-jax-det")
    expect(page.locator("#case li").first).to_contain_text("found-jax-det-")
    page.goto(f"{address}#outcome=fine")
    expect(page.locator("#status")).to_contain_text("This page has no outcome=fine")


def test_a_case_opens_on_the_framework_in_which_it_fails(page, address):
    page.goto(f"{address}#case=enzyme-2419")
    tables = page.locator("#case .matrix thead th:first-child")
    assert tables.all_inner_texts()[0] == "enzyme" and "jax" in tables.all_inner_texts()


def test_an_environment_names_the_packages_that_matter(page, address):
    page.goto(f"{address}#case=pytorch-104675&at=torch-2.16.0")
    expect(page.locator("#result")).to_contain_text(re.compile(r"python 3.*numpy 2"))
    for part in "#result", "footer":
        expect(page.locator(part)).not_to_contain_text("nvidia")
