"""The report's other formats. Text from a case stays text in each."""

import csv
import io
import json
import shutil

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright
from support.rows import make_row

from adbench.cases.library import Library
from adbench.report.markdown import as_markdown
from adbench.report.model import build_report
from adbench.results import dataset
from adbench.results.reader import Results

HOSTILE = '=1+1 | </pre><img src=x onerror="document.title=1"> [a](http://b) *c* `d` @e'
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


@pytest.fixture
def results(project):
    leak = [{"at": n, "mappings": 3 * n, "rss_bytes": 10**6 * n} for n in range(1, 6)]
    ladder = [{"at": n, "cpu_s": n * n / 10} for n in (2, 4, 8)]
    rows = [
        make_row("calm"),
        make_row("drip", "leak", verdict="reproduced", points=leak),
        make_row("steep", "superlinear", verdict="reproduced", points=ladder),
        make_row(HOSTILE, "error", message=HOSTILE, signature=HOSTILE, log=HOSTILE),
    ]
    dataset.create(project.path / "adbench-results")
    dataset.append(project.path / "adbench-results", rows)


def test_json_has_every_result(project, results):
    whole = json.loads(project.adbench("report", "--format", "json").stdout)
    assert [r["verdict"] for r in whole["results"]] == [
        "unexpected",
        "ok",
        "reproduced",
        "reproduced",
    ]
    assert whole["results"][0]["message"] == HOSTILE
    assert whole["environments"][0]["packages"] == {"jax": "0.5.2"}


def test_no_cell_of_the_csv_is_a_formula(project, results):
    first, *rest = csv.DictReader(io.StringIO(project.adbench("report", "--format", "csv").stdout))
    assert (first["case_id"], first["message"], len(rest)) == ("'" + HOSTILE, "'" + HOSTILE, 3)


def test_markdown_renders_a_title_as_text(project, results):
    project.adbench("report", "--output", "r.md")
    tokens = MarkdownIt("commonmark").enable("table").parse((project.path / "r.md").read_text())
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert HOSTILE in [child.content.replace("\u200b", "") for child in inline]


def test_markdown_fits_a_comment_and_keeps_the_surprises(tmp_path):
    dataset.append(
        tmp_path, [*(make_row(f"case-{n:05}") for n in range(5000)), make_row("z", "crash")]
    )
    text = as_markdown(build_report(Results(tmp_path), Library([])))
    assert len(text) < 65_536 and "z on jax 0.5.2" in text and "Cut here" in text


def test_a_report_is_not_written_among_the_rows(project, results):
    assert (
        "break" in project.adbench("report", "--output", "adbench-results/r.html", status=2).stderr
    )


@pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")
def test_the_page_in_a_browser(project, results):
    project.write("calm/case.py", "def run(): return '<b>mine</b>'")
    project.write(
        "calm/case.toml", 'title = "<script>document.title=1</script>"\nsource = "javascript:1"'
    )
    project.adbench("report", "--cases", "calm", "--output", "page.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page(viewport={"width": 360, "height": 700}, offline=True)
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", events.append)
        page.goto(address := (project.path / "page.html").as_uri())
        rows = page.locator(".matrix tbody tr:visible")
        expect(rows).to_have_count(4)

        page.locator("#surprises a").click()
        page.get_by_text("Log", exact=True).click()
        expect(page.locator(".result:target pre")).to_have_text(HOSTILE)
        page.get_by_label("Search").fill("DRIP")
        expect(rows).to_have_count(1)
        rows.get_by_text("leak").click()
        expect(page.locator("svg:visible polyline")).to_have_count(2)
        page.get_by_label("Search").fill("")
        page.get_by_label("Verdict").select_option("reproduced")
        expect(rows).to_have_count(2)

        assert "<b>mine</b>" in page.locator("#case-calm").text_content()
        assert page.locator("img, a[href^=javascript]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert (page.title(), events) == ("adbench report", [address])
