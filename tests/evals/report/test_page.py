"""The page in a real browser."""

import json
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import ROOT, saved_rows
from tests.support.able import faulty
from tests.support.scripted import DropsTheLastLetter

pytestmark = pytest.mark.slow
MARKUP = "</script><img/src=x/onerror=document.title=1>"


@pytest.fixture
def open_report():
    browser_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser_path:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        page, problems = playwright.chromium.launch(executable_path=browser_path).new_page(offline=True), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))

        def open_(address=""):
            page.goto(Path("report/report.html").resolve().as_uri() + address)
            return page

        yield open_
    assert problems == []


@pytest.fixture
def report(serve, tocad, open_report):
    words = ["Hello", "planet", "river", "stone", "table", "theme", MARKUP]
    Path("rows.csv").write_text("word,task,target,new\n" + "".join(f"{word},insertion,e,a\n" for word in words))
    flags = ["--base-url", serve(script=DropsTheLastLetter()).url, "--data", "rows.csv"]
    tocad("run", *flags, "--program", "tocad", "fs4", "--model", "openai/mock", "--out", "a")
    tocad("run", *flags, "--program", "tocad-plus", "fs4", "--model", f"openai/{MARKUP}", "--out", "b")
    assert tocad("report", "a", "b").status == 0
    return open_report


def counted(page):
    return expect(page.locator(".pager output").first)


def test_it_opens_with_the_findings_and_draws_charts_that_can_be_hovered(report):
    page = report()
    expect(page.locator(".findings li")).to_contain_text(["fs4 leads, by more than noise", "No clear leader"])
    page.locator("[data-chart=accuracy] .mark-rect path").last.hover(position={"x": 5, "y": 5})
    expect(page.locator("#vg-tooltip-element")).to_contain_text(f"fs4, openai/{MARKUP}")
    for view, charts in (("Cost", 1), ("Errors", 2)):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator("[data-chart] svg:visible")).to_have_count(charts)
    assert page.title() == "ToCAD report"


def test_filters_combine_and_survive_a_reload_and_the_back_button(report):
    page = report("#rows")
    assert MARKUP in page.inner_text("#list")
    page.select_option("#step", "join")
    counted(page).to_have_text("1 to 7 of 7 rows")
    page.locator("#search").press_sequentially("hELL")
    page.reload()
    counted(page).to_have_text("1 to 1 of 1 rows")
    page.select_option("#verification", "verified")
    counted(page).to_have_text("No rows match")
    page.go_back()
    counted(page).to_have_text("1 to 1 of 1 rows")
    page.go_back()
    counted(page).to_have_text("1 to 7 of 7 rows")
    expect(page.locator("#search")).to_have_value("")


def test_a_row_says_what_went_wrong_and_leads_to_its_word_by_keyboard(report):
    page = report("#rows?program=tocad")
    page.get_by_role("link", name="Hello").press("Enter")
    row = page.locator("[data-view=row]")
    expect(row.locator("h2")).to_be_focused()
    expect(row).to_contain_text("it gaveHeallit should have givenHeallo")
    row.get_by_role("button", name="join H e a l l o").press("Enter")
    expect(row.locator(".step.wrong > summary")).to_be_focused()
    row.locator(".step.wrong .call summary").press("Enter")
    expect(row.get_by_text("never fix the spelling")).to_be_visible()
    page.get_by_role("link", name="Compare this word").press("Enter")
    counted(page).to_have_text("1 to 4 of 4 rows")
    page.locator("#list tr", has_text="tocad-plus").get_by_role("link").press("Enter")
    page.reload()
    expect(row.locator(".ledger summary:visible")).to_have_text([re.compile(r"→.* checked $")] * 3)


def test_a_request_opens_at_the_step_that_went_wrong(serve, tocad, open_report):
    script = faulty(letters=lambda letters: [one for one in letters if one not in "wW"])
    script.plans = {"Flip (.+)": "text[::-1]", "Shout (.+)": "text[::-1]"}
    Path("rows.csv").write_text("question,answer\nFlip big red bow,wob der gib\nShout sun,SUN\nWhy?,So\n")
    tocad("run", *serve(script=script).flags, "--program", "tocad-plus", "--data", "rows.csv", "--out", "a")
    without_a_ledger = ["--program", "tocad-paper", "--task", "insertion", "--limit", 1, "--out", "b"]
    tocad("run", *serve(script=faulty(joined=str.upper)).flags, *without_a_ledger)
    tocad("report", "a", "b")
    page = open_report("#errors")
    row = page.locator("[data-view=row]")
    steps = page.locator("[data-table=errors] td:nth-child(3)").all_inner_texts()
    assert sorted(steps) == ["join", "misread request", "no plan", "spell"]

    def opened(name, value):
        open_report("#rows").select_option(name, value)
        counted(page).to_have_text("1 to 1 of 1 rows")
        page.locator("#list a").click()
        return expect(row)

    opened("#step", "spell").to_contain_text("wherespell bowit gaveb oit should have givenb o w")
    expect(row).to_contain_text("spell bow: Its check failed. The letters did not give the word back.")
    open_steps = ["for bow", "spell bow → b o CHECK FAILED should be b o w"]
    expect(row.locator(".step[open] > summary")).to_have_text(open_steps)
    opened("#step", "misread request").to_contain_text('Plantext = "sun"\ntext[::-1]')
    opened("#reading", "no plan").to_contain_text("None: the model found none that fits.")
    opened("#step", "join").to_contain_text("reconstruct: the stage that went wrong")
    row.get_by_role("button", name="reconstruct").press("Enter")
    expect(row.locator(".call.wrong")).to_be_focused()


def test_a_filters_link_shows_the_same_rows_in_a_larger_report(report, tocad):
    tocad("report", "a")
    page = report("#rows")
    page.select_option("#program", "fs4")
    address, shown = "#" + page.url.partition("#")[2], page.inner_text("#list")
    tocad("report", "a", "b")
    report(address).reload()
    counted(page).to_have_text("1 to 7 of 7 rows")
    assert page.inner_text("#list") == shown


def test_it_opens_with_the_verdict_and_each_programs_mean_under_its_model_and_data(report):
    page = report()
    expect(page.locator("section:visible h2")).to_contain_text(["Which program leads", "Each program's mean"])
    lines = ["openai/mock on rows.csv", "fs4", "tocad", f"openai/{MARKUP} on rows.csv"]
    expect(page.locator("[data-table=means] tbody tr")).to_contain_text(lines)


def test_a_count_opens_its_own_rows(serve, tocad, open_report):
    common = ["run", *serve(script=DropsTheLastLetter()).flags, "--task", "insertion"]
    tocad(*common, "--program", "fs4", "--limit", 9, "--out", "a")
    tocad(*common, "--program", "tocad", "--limit", 5, "--out", "b")
    tocad("report", "a", "b")
    page = open_report()
    page.get_by_role("link", name="5 of 5 right").click()  # of the nine that it ran
    counted(page).to_have_text("1 to 5 of 5 rows")
    for view, table in (("Errors", "errors"), ("Comparisons", "paired")):
        page.get_by_role("link", name=view, exact=True).click()
        page.locator(f"[data-table={table}] a").last.click()
        expect(page.locator("#list td:nth-child(6)")).to_have_text(["wrong"] * 5)


def test_a_link_leads_to_the_same_row_in_another_report_or_to_none(report, tocad):
    page = report("#rows?program=tocad-plus")
    page.get_by_role("link", name="river").click()
    address, shown = "#" + page.url.partition("#")[2], page.inner_text("[data-view=row]")
    tocad("report", "b")
    report(address).reload()
    assert page.inner_text("[data-view=row]") == shown
    tocad("report", "a")
    page.reload()
    expect(page.locator("[data-view=row]")).to_have_text("That row is not in this report")


def test_back_keeps_the_place_in_the_list_and_the_focus(report):
    page = report("#rows")
    page.set_viewport_size({"width": 900, "height": 300})
    link = page.locator("#list a").last
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect(page.locator("[data-view=row] h2")).to_be_focused()
    page.go_back()
    expect(link).to_be_focused()
    assert page.evaluate("scrollY") == place > 300


def test_no_view_is_wider_than_a_phone(report):
    page = report()
    page.set_viewport_size({"width": 360, "height": 700})
    row = page.evaluate("""() => `row?key=${JSON.parse(document.getElementById("rows-data").textContent)[20].key}`""")
    for view in ("findings", "comparisons", "cost", "errors", "runs", "rows", row):
        page.evaluate("view => { location.hash = view }", view)
        page.reload()
        expect(page.locator("section:visible [data-chart]:not(:has(svg))")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_30000_rows_are_paged(tocad, open_report):
    shutil.copytree(ROOT / "tests/stored/run-1", "big")
    row, settings = saved_rows("big")[0], json.loads(Path("big/settings.json").read_text())
    settings["rows"]["per_task"] = {row["task"]: 30_000}
    Path("big/settings.json").write_text(json.dumps(settings))
    rows = ({**row, "index": n, "word": f"w{n}", "calls": row["calls"][:1]} for n in range(30_000))
    Path("big/rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    tocad("report", "big")
    page = open_report("#rows")
    page.get_by_role("button", name="Next").last.click()
    counted(page).to_have_text("51 to 100 of 30000 rows")
    assert page.locator("#list > tr").count() == 50
    page.get_by_role("button", name="Previous").first.press("Enter")
    counted(page).to_have_text("1 to 50 of 30000 rows")
    expect(page.get_by_role("button", name="Previous").first).to_be_focused()
    page.fill("#search", "W29999")
    counted(page).to_have_text("1 to 1 of 1 rows")
