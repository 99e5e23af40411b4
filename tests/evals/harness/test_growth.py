"""A run grows, repeats its rows, and reads back."""

import json
import pickle
import random
from pathlib import Path

import pytest

import tocad
from tests.conftest import saved_rows
from tests.support.scripted import DropsTheLastLetter, Truthful, scripted_lm
from tests.support.server import completion
from tocad.evals.analysis.statistics import wilson


def test_only_what_is_new_is_run(serve, tocad_command):
    server, sizes = serve(), []
    for more in ("fs4 --limit 20", "fs4 --limit 30", "fs1 --limit 30", "fs4 --limit 5 --task swap", "fs4 --limit 1"):
        before = len(server.bodies)
        argv = ["--task", "deletion", "--program", *more.split(), "--no-cache", "--out", "run"]
        assert tocad_command("run", *server.flags, *argv).status == 0
        sizes.append(len(server.bodies) - before)
    assert sizes == [20, 8 + 10, 8 + 30, 16 + 5, 16]  # eight rows of each program check the model
    cells = [(one["program"], one["task"], one["n"]) for one in tocad.load_run("run").summary["results"]]
    assert cells == [("fs4", "deletion", 30), ("fs4", "swap", 5), ("fs1", "deletion", 30)]
    assert not Path("run/replaced.jsonl").exists()


@pytest.mark.parametrize("program", [["tocad"], ["direct", "--shots", 2]])
def test_a_task_of_another_kind_leaves_the_others_rows(serve, tocad_command, program):
    flags = [*serve().flags, "--program", *program, "--limit", 2, "--out", "run"]
    for task in ("spell", "deletion", "count"):
        tocad_command("run", *flags, "--task", task)
    assert (len(saved_rows("run")), Path("run/replaced.jsonl").exists()) == (6, False)


def test_a_file_may_grow_and_be_shuffled():
    words, lm = [f"word{number}" for number in range(12)], scripted_lm()
    first = tocad.evaluate("fs4", words[:8], tasks=["deletion"], lm=lm, out="run")
    random.Random(0).shuffle(words)
    grown = tocad.evaluate("fs4", words, tasks=["deletion"], lm=lm, out="run")
    assert {calls[0]["id"] for calls in first.rows["calls"]} < {calls[0]["id"] for calls in grown.rows["calls"]}
    assert list(grown.rows["index"]) == list(range(12))


@pytest.mark.parametrize("programs", ["tocad", ["tocad", "fs4"]])
@pytest.mark.parametrize("models", [["openai/b"], ["openai/b", "openai/a"]])
def test_a_run_reads_back_as_it_was_returned(programs, models):
    lms = [scripted_lm(DropsTheLastLetter(), name) for name in models]
    result = tocad.evaluate(programs, None, lm=lms if len(lms) > 1 else lms[0], limit=2, out="run")
    for loaded in (tocad.load_run("run"), pickle.loads(pickle.dumps(result))):
        assert (loaded.accuracy, loaded.summary, str(loaded)) == (result.accuracy, result.summary, str(result))
        assert loaded.rows.to_list() == result.rows.to_list()


def test_rows_are_ready_for_pandas():
    rows = [{"word": "planet", "task": "deletion", "target": "a", "new": ""}]
    frame = tocad.evaluate(["tocad", "fs4"], rows, lm=scripted_lm(DropsTheLastLetter())).rows.to_pandas()
    wrong, right = frame.to_dict("records")
    assert (wrong["model"], wrong["question"]) == ("openai/scripted", 'Delete every "a" in "planet".')
    assert (wrong["error_type"], wrong["failed_stage"], right["correct"]) == ("other", "reconstruct", True)
    assert list(frame["error_type"].isna()) == [False, True]


def test_repeats_give_a_mean_and_a_spread_but_no_more_evidence(serve, run, tocad_command):
    def worse_each_time(body, number):
        return completion('"x"') if number in (5, 9, 10) else None

    flags = ["--temperature", 0.7, "--repeats", 3, "--concurrency", 1]
    table = run(server := serve(worse_each_time), *flags).out
    (result,) = tocad.load_run("run").summary["results"]
    assert (result["n"], result["accuracy"], result["spread"]) == (4, pytest.approx(0.75), 0.25)
    assert result["interval"] == pytest.approx(wilson(3, 4))
    assert "0.750 ±0.250 0.30-0.95 4 3 1.0" in " ".join(table.split())
    assert {body["temperature"] for body in server.bodies} == {0.7}
    tocad_command("report", "run")
    assert "0.75 [0.30, 0.95] n=4" in Path("report/tables.md").read_text("utf-8")


@pytest.mark.slow
def test_a_local_models_repeats_differ_also_when_they_are_added_later(tiny_model):
    for repeats in (1, 3):
        lm = tocad.load_lm(tiny_model, temperature=1.0, max_tokens=12)
        result = tocad.evaluate("fs1", ["hello"], tasks=["deletion"], lm=lm, repeats=repeats, out="run")
    assert len({calls[0]["reply"] for calls in result.rows["calls"]}) == 3


@pytest.mark.parametrize("text", ["cat\ndog\nhen\nowl\n" * 50, "word,task,target\n" + "a,count,a\nb,count,a\n" * 100])
def test_a_repeated_row_adds_no_evidence(serve, tocad_command, text):
    Path("rows.txt").write_text(text)
    result = tocad_command("run", *serve().flags, "--program", "fs4", "--data", "rows.txt", "--json")
    assert json.loads(result.out)["results"][0]["n"] == len(set(text.splitlines()) - {"word,task,target"})
    assert "of 200 rows repeat an earlier one" in result.err


def test_repeated_flags_add_up(serve, tocad_command):
    argv = ["--program", "fs4", "--program", "cot", "--model", "openai/a", "--model", "openai/b", "--task", "swap"]
    result = tocad_command("run", *argv, "--base-url", serve().url, "--limit", 1, "--json")
    assert len({(one["model"], one["program"]) for one in json.loads(result.out)["results"]}) == 4


@pytest.mark.parametrize(
    "commands",
    [
        ["direct direct --load tuned.json"],
        ["direct", "direct --load tuned.json"],
        ["direct --load tuned.json", "direct", "direct direct --load tuned.json"],
    ],
)
def test_tuned_and_untuned_stand_side_by_side(serve, tocad_command, commands):
    flags = [*serve(script=Truthful()).flags, "--task", "deletion", "--limit", 2]
    tocad_command("optimize", *flags, "--program", "direct", "--optimizer", "bootstrap", "--out", "tuned.json")
    for command in commands:
        assert tocad_command("run", *flags, "--program", *command.split(), "--out", "run").status == 0
    results = tocad.load_run("run").summary["results"]
    assert {(one["optimizer"], one["shots"], one["correct"]) for one in results} == {(None, 0, 2), ("bootstrap", 4, 2)}
    assert len(results) == 2
