import csv
import json
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import ROOT, saved_rows
from tests.support.scripted import Truthful
from tocad.evals.report.formats import as_csv, as_latex, as_markdown
from tocad.evals.report.tables import Table

MARKUP = "</script><img/src=x/onerror=document.title=1>"


class DropsTheLastLetter(Truthful):
    def steps(self, text):
        return super().steps(text[:-2])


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

        def open_():
            page.goto(Path("report/report.html").resolve().as_uri())
            return page

        yield open_
    assert problems == []


def table(name):
    with open(f"report/{name}.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))[1:]


@pytest.mark.slow
def test_the_row_browser(serve, tocad, open_report):
    Path("rows.csv").write_text(f"word,task,target,new\nhello,insertion,e,a\n{MARKUP},deletion,q,\n")
    tocad(
        "run",
        *serve(script=DropsTheLastLetter()).flags,
        "--program",
        "tocad",
        "fs4",
        "--data",
        "rows.csv",
        "--out",
        "a",
    )
    assert tocad("report", "a").status == 0
    page = open_report()
    assert (page.title(), page.locator("#list > tr").count()) == ("ToCAD report", 4)
    assert MARKUP in page.inner_text("#list")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4

    page.select_option("#program", "tocad")
    page.select_option("#task", "insertion")
    page.select_option("#outcome", "other")
    assert page.inner_text("#count") == "1 to 1 of 1 rows"
    page.get_by_role("button", name="hello").click()
    detail = page.inner_text(".detail")
    assert all(text in detail for text in ("edited: h e a l l o", "e -> e a", "100 + 10", "first wrong letter: 6"))
    assert "reconstruct" in page.inner_text("#list > tr")


@pytest.mark.slow
def test_30000_rows_are_paged(tocad, open_report):
    shutil.copytree(ROOT / "tests/stored/run-1", "big")
    row, settings = saved_rows("big")[0], json.loads(Path("big/settings.json").read_text())
    settings["rows"]["per_task"] = {row["task"]: 30_000}
    Path("big/settings.json").write_text(json.dumps(settings))
    rows = ({**row, "index": n, "word": f"w{n}", "calls": row["calls"][:1]} for n in range(30_000))
    Path("big/rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    tocad("report", "big")
    page = open_report()
    page.click("#next")
    assert (page.inner_text("#count"), page.locator("#list > tr").count()) == ("51 to 100 of 30000 rows", 50)
    page.fill("#word", "w29999")
    assert page.inner_text("#count") == "1 to 1 of 1 rows"


def test_only_runs_on_the_same_rows_are_paired(serve, tocad):
    common = ["run", *serve(script=DropsTheLastLetter()).flags, "--task", "insertion", "--limit", 6]
    tocad(*common, "--program", "fs4", "--out", "runs/a")
    tocad(*common, "--program", "tocad", "--out", "runs/b")
    tocad(*common, "--program", "fs1", "--seed", 1, "--out", "runs/c")
    tocad("report", "runs")
    (line,) = table("paired")
    assert (line[:2], line[4:]) == (["fs4", "tocad"], ["6", "6", "0", "0.031"])
    assert "Not paired: 2" in Path("report/tables.md").read_text()
    assert table("accuracy")[0] == ["fs4", "4", "1.00 [0.61, 1.00] n=6"]


def test_tasks_are_pooled_against_the_first_program_with_the_same_rows(serve, tocad):
    common = ["run", *serve(script=DropsTheLastLetter()).flags, "--task", "insertion", "substitution", "--limit", 3]
    tocad(*common, "--program", "fs1", "--seed", 1, "--out", "runs/a")
    tocad(*common, "--program", "fs4", "tocad", "--out", "runs/b")
    tocad("report", "runs")
    assert table("overall") == [
        ["fs1", "1.00 [0.61, 1.00] n=6", "", "", ""],
        ["fs4", "1.00 [0.61, 1.00] n=6", "", "", ""],
        ["tocad", "0.00 [0.00, 0.39] n=6", "fs4", "'-1.00 [-1.00, -0.36]", "0.031"],
    ]


def test_tasks_are_pooled_within_a_model(serve, tocad):
    common = ["run", "--task", "insertion", "substitution", "--limit", 3, "--program", "fs4", "tocad"]
    tocad(*common, *serve().flags, "--out", "runs/a")
    tocad(*common, *serve(script=DropsTheLastLetter()).flags, "--model", "openai/weak", "--out", "runs/b")
    tocad("report", "runs")
    _, _, weak_first, weak_second = table("overall")
    assert (weak_first[2], weak_second[2:4]) == ("", [weak_first[0], "'-1.00 [-1.00, -0.36]"])


def test_an_incomplete_run_gets_no_figure(serve, tocad):
    tocad("run", *serve().flags, "--program", "fs4", "--task", "deletion", "--token-budget", 700, "--out", "a")
    tocad("report", "a")
    assert saved_rows("a")
    assert table("accuracy") == [["fs4", "4", "incomplete"]]


def test_cells_stay_text():
    hostile = Table("t", "T", "N", ["h"], [["=1+1"], [r"\input{x} 5% a_b"], ["a|b <i> [x](y)"]])
    assert "'=1+1" in as_csv(hostile)
    assert r"\textbackslash{}input\{x\} 5\% a\_b" in as_latex(hostile)
    assert r"a\|b \<i\> [x\](y)" in as_markdown(hostile)


def test_reproduce_over_an_api_and_again_for_free(serve, tocad):
    server = serve()
    Path("words.txt").write_text("apple\nberry")
    argv = ["reproduce", *server.flags, "--data", "words.txt", "--limit", 2, "--shots", 1, "--out", "."]
    assert "calls in all" in tocad(*argv, "--dry-run").err
    assert server.bodies == []
    assert tocad(*argv).status == 0
    shots = {line[0]: line[1] for line in table("accuracy")}
    assert shots == {"tocad-plus": "13", "tocad": "1", "fs4": "4", "fs1": "1", "cot": "0"}
    assert len(table("stages")) == 6
    assert Path("report/report.html").read_text("utf-8").count("Figure of the") == 3
    calls = len(server.bodies)
    assert (tocad(*argv, "--no-cache").status, len(server.bodies)) == (0, calls)
