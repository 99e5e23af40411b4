import csv
import gzip
import json
import shutil
from pathlib import Path
from statistics import fmean, stdev

import pytest

from tests.conftest import ROOT, saved_rows, start_python
from tests.support.scripted import DropsTheLastLetter
from tocad.evals.analysis.statistics import Paired, wilson
from tocad.evals.report.browser import what_differs
from tocad.evals.report.cells import Table, difference, dollars, number
from tocad.evals.report.formats import as_csv, as_markdown
from tocad.evals.report.latex import as_latex


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    """These tests read tables, and drawing is most of a report's time. test_for_a_paper.py has the pictures."""
    for kind in ("png", "pdf", "svg"):
        monkeypatch.setattr(f"vl_convert.vegalite_to_{kind}", lambda *_, **__: b"")


def table(name, *columns):
    with open(f"report/{name}.csv", encoding="utf-8-sig", newline="") as file:
        return [[line[column] for column in columns] for line in csv.DictReader(file)]


def test_only_runs_on_the_same_rows_are_paired(serve, tocad):
    common = ["run", *serve(script=DropsTheLastLetter()).flags, "--task", "insertion", "--limit", 6]
    tocad(*common, "--program", "fs4", "--out", "runs/a")
    tocad(*common, "--program", "tocad", "--out", "runs/b")
    tocad(*common, "--program", "fs1", "--seed", 1, "--out", "runs/c")
    tocad("report", "runs")
    assert table("paired", "first", "second", "rows", "only first right", "difference") == [
        ["fs4", "tocad", "6", "6", "1.0"]
    ]
    assert "Not paired: 2" in Path("report/tables.md").read_text()
    assert "1.00 [0.61, 1.00] n=6" in Path("report/tables.md").read_text()
    assert table("findings", "first", "second", "more than noise") == [["fs4", "tocad", "yes"], ["fs1", "", ""]]


def test_a_larger_sample_is_paired_on_the_smaller_one_inside_it(serve, tocad):
    common = ["run", *serve(script=DropsTheLastLetter()).flags, "--task", "insertion", "substitution"]
    tocad(*common, "--program", "fs4", "--limit", 9, "--out", "runs/a")
    tocad(*common, "--program", "tocad", "--limit", 5, "--out", "runs/b")
    tocad("report", "runs")
    assert table("paired", "first", "rows", "only first right") == [["fs4", "5", "5"]] * 2
    assert table("overall", "against", "difference") == [["", ""], ["fs4", "-1.0"]]
    assert table("findings", "first", "accuracy n", "second")[:2] == [["fs4", "9", ""], ["fs4", "5", "tocad"]]
    assert "5 of 5 right" in Path("report/report.html").read_text("utf-8")


def test_a_program_is_no_rival_of_its_own_smaller_sample(serve, tocad):
    common = ["run", *serve().flags, "--task", "insertion", "--program", "fs4"]
    for limit in (2, 4):
        tocad(*common, "--limit", limit, "--out", f"runs/{limit}")
    tocad("report", "runs")
    assert table("findings", "accuracy n", "second") == [["2", ""], ["4", ""]]


def test_rows_picked_from_a_run_are_not_paired_with_it(serve, tocad):
    Path("all.txt").write_text("apple\nberry\ncherry")
    Path("picked.txt").write_text("apple\nberry")
    common = ["run", *serve().flags, "--task", "deletion"]
    tocad(*common, "--program", "fs4", "--data", "all.txt", "--out", "runs/a")
    tocad(*common, "--program", "fs1", "--data", "picked.txt", "--out", "runs/b")
    whole, part = ({(row["word"], row["target"]) for row in saved_rows(f"runs/{name}")} for name in "ab")
    assert part < whole
    tocad("report", "runs")
    assert table("findings", "first", "second") == [["fs4", ""], ["fs1", ""]]


def test_tasks_are_pooled_against_the_first_program_with_the_same_rows(serve, tocad):
    common = ["run", *serve(script=DropsTheLastLetter()).flags, "--task", "insertion", "substitution", "--limit", 3]
    tocad(*common, "--program", "fs1", "--seed", 1, "--out", "runs/a")
    tocad(*common, "--program", "fs4", "tocad", "--out", "runs/b")
    tocad("report", "runs")
    assert table("overall", "program", "accuracy", "accuracy n", "against", "difference") == [
        ["fs1", "1.0", "6", "", ""],
        ["fs4", "1.0", "6", "", ""],
        ["tocad", "0.0", "6", "fs4", "-1.0"],
    ]


def test_tasks_are_pooled_within_a_model(serve, tocad):
    common = ["run", "--task", "insertion", "substitution", "--limit", 3, "--program", "fs4", "tocad"]
    tocad(*common, *serve().flags, "--out", "runs/a")
    tocad(*common, "--base-url", serve(script=DropsTheLastLetter()).url, "--model", "openai/weak", "--out", "runs/b")
    tocad("report", "runs")
    assert table("overall", "model", "against", "difference")[2:] == [
        ["openai/weak", "", ""],
        ["openai/weak", "fs4", "-1.0"],
    ]
    assert {(first, second) for first, second in table("paired", "first", "second")} == {("fs4", "tocad")}
    assert table("models", "program", "other model", "difference")[-1] == ["tocad", "openai/weak", "1.0"]


def test_a_tuned_program_is_compared_with_its_untuned_self(tocad):
    tocad("report", *(ROOT / "results" / name for name in ("contest", "cot", "cute-tocad")))
    tuned = {name: rest for name, *rest in table("optimizers", "program", "untuned", "minus untuned", "minus tocad")}
    assert tuned["tocad (gepa)"] == ["tocad", "0.0", "0.0"]  # that optimizer changed nothing
    assert (tuned["cot (mipro)"][0], round(float(tuned["cot (mipro)"][2]), 2)) == ("cot", -0.36)
    assert dict(table("overall", "program", "against"))["tocad (gepa)"] == "tocad"
    assert ["tocad (gepa)", "300", "1.0"] in table("optimizers", "program", "untuned accuracy n", "p")
    assert dict(table("optimizers", "program", "calls spent"))["tocad (gepa)"] == "853"
    changes = table("prompts", "program", "new instructions", "demos added")
    assert {tuple(line[1:]) for line in changes if line[0] == "tocad (gepa)"} == {("unchanged", "0")}
    assert ["cot (mipro)", "unchanged", "3"] in changes
    assert any("camera" in line[1] for line in changes if line[0] == "direct (mipro)")


def test_seeds_are_one_line_with_a_mean_and_a_spread(serve, tocad):
    common = ["run", *serve(script=DropsTheLastLetter()).flags, "--task", "deletion", "--program", "tocad", "fs4"]
    for seed in range(3):
        tocad(*common, "--limit", 8, "--seed", seed, "--out", f"runs/{seed}")
    rows = [[row for row in saved_rows(f"runs/{seed}") if row["program"] == "tocad"] for seed in range(3)]
    rows[0][0] |= {"correct": True, "status": "correct"}
    others = [row for row in saved_rows("runs/0") if row["program"] == "fs4"]
    Path("runs/0/rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[0] + others))
    shares = [fmean(row["correct"] for row in its) for its in rows]
    tocad("report", "runs")
    (name, *figures), _ = table("accuracy", "program", "deletion", "deletion spread", "deletion n")
    assert (name, list(map(float, figures))) == ("tocad", pytest.approx([fmean(shares), stdev(shares), 24]))
    assert (stdev(shares) > 0, table("paired", "rows"), len(table("runs", "seed"))) == (True, [["24"]], 3)


def test_rows_that_share_a_word_and_its_fate_count_once_when_pooled(serve, tocad):
    flags = ["--task", "insertion", "substitution", "--limit", 6, "--program", "fs4", "tocad", "--out", "a"]
    tocad("run", *serve(script=DropsTheLastLetter()).flags, *flags)
    tocad("report", "a")
    (low, n, _), (_, _, lead) = table("overall", "accuracy low", "accuracy n", "difference high")
    assert (float(low), n) == (pytest.approx(wilson(6, 6)[0]), "12")
    assert float(lead) == pytest.approx(-float(table("paired", "difference low")[0][0]))


def test_the_published_runs_are_grouped_by_data_and_none_is_its_own_rival(tocad):
    tocad("report", *(ROOT / "results" / name for name in ("cute", "all", "cute-fs4", "granite", "ru")))
    assert {data for (data,) in table("means", "data")} == {"cute", "cute after the first 300", "ru words, test split"}
    rivals = {(first[:3], second[:3]) for first, second in table("paired", "first", "second")}
    assert rivals == {("toc", "fs4"), ("toc", "cut"), ("fs4", "cut")}
    assert len(table("models", "task")) == 3
    assert ["swap", "0.05", "0.131"] in table("published-cute", "task", "accuracy", "published")
    assert "four examples and a prefilled answer" in Path("report/published-cute.tex").read_text()


def test_a_programs_tasks_in_several_folders_are_one_line(serve, tocad):
    common = ["run", *serve().flags, "--limit", 2, "--program", "fs4"]
    for task in ("deletion", "swap"):
        tocad(*common, "--task", task, "--out", f"runs/{task}")
    tocad("report", Path("runs").resolve())
    assert table("means", "program", "tasks", "mean", "weakest task") == [["fs4", "2", "1.0", "none: all are equal"]]
    assert table("cost", "calls per row", "calls per right answer") == [["1.0", "1.0"]]
    assert table("runs", "folder") == [["deletion"], ["swap"]]
    assert [file.name for file in Path("report").iterdir() if str(Path.cwd()).encode() in file.read_bytes()] == []


@pytest.mark.parametrize(
    ("texts", "shown"),
    [
        (["{0} cat dog {0}", "{0} cow {0}"], ["… cat dog …", "… cow …"]),
        (["{0}\ncat", "{0}\ncats"], ["… cat", "… cats"]),
        (["{0} a b", "{0} a"], ["… a b", "… a"]),
        (["Flip cat", "Flip cow"], [None, None]),
        (["{0} cat"], [None]),
    ],
)
def test_a_list_of_long_questions_shows_the_words_that_differ(texts, shown):
    texts = [text.format("Do as you are told. " * 3 + "Now") for text in texts]
    assert list(map(what_differs(set(texts)).get, texts)) == shown


def test_a_control_character_in_a_tasks_name_is_shown_as_text(serve, tocad):
    Path("rows.csv").write_text("question,task,answer\nSay ok,easy\x0bones,ok\n")
    tocad("run", *serve(script=lambda turns: "ok").flags, "--program", "direct", "--data", "rows.csv", "--out", "a")
    assert start_python("-m", "tocad", "report", "a").wait() == 0  # it could abort this process
    assert r"easy\x0bones" in Path("report/accuracy.svg").read_text()
    assert list(Path("report").glob("lengths.*")) == []  # its rows have no word


def test_money_and_small_differences_are_legible():
    assert [str(dollars(value)) for value in (12.345, 0.803867, 0.00021, 0)] == ["$12.35", "$0.80", "$0.00021", "$0.00"]
    assert str(difference(Paired(0.0, -0.003, 0.17, 1, 0, 0, 1))) == "0.00 [-0.003, +0.17]"


def test_no_file_names_a_server(serve, tocad):
    for folder in "ab":
        tocad("run", *serve().flags, "--program", "fs4", "--limit", 1, "--out", folder)
    tocad("report", "a", "b")
    assert len({model for (model,) in table("accuracy", "model")}) == 2
    assert [file.name for file in Path("report").iterdir() if b"127.0.0.1" in file.read_bytes()] == []


def test_cost_is_in_money_and_per_right_answer(serve, tocad):
    flags = [*serve(script=DropsTheLastLetter()).flags, "--task", "insertion", "--limit", 2, "--price", 1, 10]
    tocad("run", *flags, "--program", "fs4", "tocad", "--out", "a")
    tocad("report", "a")
    lines = table("cost", "dollars per 1,000 rows", "dollars per right answer")  # a call has 100 + 10 tokens
    assert [[cell and round(float(cell), 9) for cell in line] for line in lines] == [[0.2, 0.0002], [0.6, ""]]


def test_the_papers_figures_stand_below_the_program_that_they_compare_with(serve, tocad):
    tocad("run", *serve().flags, "--program", "fs4", "tocad", "--limit", 1, "--out", "a")
    tocad("report", "a")
    lines = table("paper", "source", "program", "insertion", "compare with")
    assert lines[0] == [
        "measured here",
        "tocad",
        "1.0",
        "the paper's tocad rows; ours has worked examples, other words",
    ]
    assert (lines[1], lines[6]) == (["the paper", "tocad", "0.898", ""], ["the paper", "fs4", "0.162", ""])


def test_a_compressed_run_gives_the_same_tables(tocad):
    rows = shutil.copytree(ROOT / "tests/stored/run-1", Path("a")) / "rows.jsonl"
    tocad("report", "a", "--out", "plain")
    (packed := rows.with_suffix(".jsonl.gz")).write_bytes(gzip.compress(rows.read_bytes()))
    rows.unlink()
    tocad("report", "a")
    assert Path("report/tables.md").read_bytes() == Path("plain/tables.md").read_bytes()
    packed.write_bytes(packed.read_bytes()[:-20])
    assert "rows.jsonl.gz is damaged" in tocad("report", "a").error


def test_an_incomplete_run_gets_no_figure(serve, tocad):
    tocad("run", *serve().flags, "--program", "fs4", "--task", "deletion", "--token-budget", 700, "--out", "a")
    tocad("report", "a")
    assert saved_rows("a")
    assert table("accuracy", "program", "deletion") == [["fs4", ""]]
    assert "| incomplete" in Path("report/tables.md").read_text()


def test_cells_stay_text():
    hostile = Table("t", "T", "N", ["h"], [["=1+1"], [r"\input{x} 5% a_b"], ["a|b <i> [x](y)"]])
    assert "'=1+1" in as_csv(hostile)
    assert as_csv(Table("t", "T", "N", ["h"], [[number(-1.5)]])).split() == ["\ufeffh", "-1.5"]
    assert r"\textbackslash{}input\{x\} 5\% a\_b" in as_latex(hostile)
    bell = Table("t", "T\x1b", "N", ["h"], [["\x1b[2J"]])
    assert "\x1b" not in as_csv(bell) + as_markdown(bell)
    assert r"a\|b \<i\> [x\](y)" in as_markdown(hostile)


def test_reproduce_over_an_api_and_again_asks_nothing_new(serve, tocad):
    server = serve()
    Path("words.txt").write_text("apple\nberry")
    argv = ["reproduce", *server.flags, "--data", "words.txt", "--limit", 2, "--shots", 1, "--out", "."]
    assert "calls in all" in tocad(*argv, "--dry-run").err
    assert server.bodies == []
    assert tocad(*argv).status == 0
    shots = dict(table("accuracy", "program", "shots"))
    assert shots == {"tocad-plus": "13", "tocad": "1", "fs4": "4", "fs1": "1", "cot": "0"}
    assert len(table("stages", "stage")) == 6
    assert Path("report/report.html").read_text("utf-8").count("Figure of the") == 3
    calls = server.distinct
    assert (tocad(*argv, "--no-cache").status, server.distinct) == (0, calls)


def test_reproduce_goes_on_after_a_doubtful_score(serve, tocad):
    Path("words.txt").write_text("apple")
    result = tocad(
        "reproduce", *serve(script=lambda turns: "No").flags, "--data", "words.txt", "--limit", 1, "--out", "."
    )
    assert (result.status, "unreadable" in result.error, Path("report/stages.csv").exists()) == (1, True, True)
