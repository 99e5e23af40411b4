import json
import re
import threading
from pathlib import Path

import datasets
import dspy
import pytest

from tests.conftest import SMALL_MODEL, saved_rows
from tests.support.able import Able
from tests.support.rows import load_rows
from tests.support.scripted import WITHOUT_PYTHON, Truthful, scripted_lm
from tocad.data.made_up import MADE_UP_TASKS
from tocad.evals.tuning.rows import tuning_rows
from tocad.evals.tuning.search import feedback
from tocad.programs.registry import build_program

OPTIMIZERS = ["bootstrap", "mipro", "gepa"]


class NeedsHelp(Truthful):
    """Right only with a demo or a new instruction."""

    def __call__(self, turns):
        bare = len(turns) == 2 and "Reply with the result alone" in turns[0]["content"]
        return '"x"' if bare else super().__call__(turns)


def lost_without_our_instructions(turns):
    try:
        return Able()(turns)
    except AssertionError:
        return "Pardon?"


def optimize(tocad, server, program, optimizer, *more):
    argv = ["--program", program, "--optimizer", optimizer, "--limit", 1, "--out", "saved.json", "--json"]
    result = tocad("optimize", *server.flags, *argv, *more)
    assert result.status == 0, result.err
    return json.loads(result.out)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_optimizer_improves_within_its_budget(serve, tocad, optimizer):
    student, teacher = serve(script=NeedsHelp()), serve()
    helped = ["--teacher", "openai/big", "--teacher-base-url", teacher.url, "--budget", 40]
    outcome = optimize(tocad, student, "direct", optimizer, *helped)
    assert (outcome["dev"], outcome["kept"]) == ({"n": 3, "before": 0, "after": 3}, "optimized")
    assert outcome["spent"]["calls"] == len(student.bodies) + len(teacher.bodies) <= 40
    test_words = {row["word"] for row in load_rows()}
    assert not any(f'in "{word}"' in str(student.bodies + teacher.bodies) for word in test_words)

    assert (
        f"direct ({optimizer})" in tocad("run", *student.flags, "--load", "saved.json", "--limit", 1, "--out", "r").out
    )
    assert all(row["correct"] for row in saved_rows("r"))


def test_bootstrapping_asks_for_rows_together_and_for_none_twice(serve, tocad):
    together = threading.Barrier(12, timeout=10)  # four demos for each of three tasks

    def gather(body, number):
        if 3 < number <= 15:  # after the three dev rows
            together.wait()

    outcome = optimize(tocad, serve(gather), "direct", "bootstrap")
    assert (together.broken, outcome["spent"]["calls"]) == (False, 3 + 12 + 3)


@pytest.mark.parametrize("name", WITHOUT_PYTHON)
def test_both_ways_of_loading_give_the_same_prompts(serve, tocad, name):
    server = serve()
    optimize(tocad, server, name, "bootstrap")
    server.bodies.clear()
    tocad("run", *server.flags, "--no-cache", "--load", "saved.json", "--task", "deletion", "--limit", 1, "--out", "r")
    program, (row,) = build_program(name), saved_rows("r")
    program.load("saved.json")
    with dspy.context(lm=(lm := scripted_lm())):
        program(word=row["word"], task="deletion", target=row["target"])
    assert sorted(map(str, lm.engine.backend.seen)) == sorted(str(body["messages"]) for body in server.bodies)
    assert program.predictors()[0].demos
    assert program.predictors()[0].examples == build_program(name).predictors()[0].examples


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_tight_budget_holds_and_still_saves(serve, tocad, optimizer):
    server = serve()
    optimize(tocad, server, "tocad", optimizer, "--budget", 22)
    assert len(server.bodies) <= 22
    assert Path("saved.json").is_file()


@pytest.mark.parametrize(("keep", "kept"), [("better", "start"), ("optimized", "optimized")])
def test_a_worse_result_is_saved_only_on_request(serve, tocad, keep, kept):
    class ConfusedByDemos(Truthful):
        def __call__(self, turns):
            return super().__call__(turns) if len(turns) == 2 else '"x"'

    outcome = optimize(tocad, serve(script=ConfusedByDemos()), "direct", "bootstrap", "--keep", keep)
    assert (outcome["dev"], outcome["kept"]) == ({"n": 3, "before": 3, "after": 0}, kept)
    assert bool(json.loads(Path("saved.json").read_bytes())["solve"]["demos"]) == (kept == "optimized")


def test_a_file_for_another_program_is_refused(serve, tocad):
    build_program("cot").save("cot.json")
    for program in ("tocad", "direct"):
        error = tocad("run", *serve().flags, "--program", program, "--load", "cot.json").error
        assert f"holds cot or cot-vote or cot-recased, and is not a saved {program} program" in error


def test_a_bootstrapped_word_draws_a_warning(serve, tocad):
    server = serve()
    optimize(tocad, server, "tocad", "bootstrap")
    word = json.loads(Path("saved.json").read_bytes())["atomize.spell"]["demos"][0]["word"]
    Path("words.txt").write_text(word)
    assert f"demos: {word}" in tocad("run", *server.flags, "--load", "saved.json", "--data", "words.txt").err


@pytest.mark.parametrize(
    ("letters", "edited", "stage"), [("hy", "y", "atomize"), ("hey", "hey", "manipulate"), ("hey", "ey", "reconstruct")]
)
def test_feedback_names_the_first_wrong_stage(letters, edited, stage):
    gold = dspy.Example(word="hey", task="deletion", target="h", new="", answer="ey")
    result = feedback(gold, dspy.Prediction(letters=list(letters), edited=list(edited), answer="y"))
    assert (result.score, f"was {stage}." in result.feedback) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_each_optimizer_ends_on_a_real_model(tocad, small_lm, optimizer, monkeypatch):
    monkeypatch.setattr("tocad.evals.tuning.search._PROPOSAL_TOKENS", 16)
    argv = ["--program", "fs1", "--task", "deletion", "--limit", 1, "--budget", 7, "--out", "saved.json", "--json"]
    outcome = json.loads(tocad("optimize", "--model", SMALL_MODEL, "--optimizer", optimizer, *argv).out)
    assert outcome["dev"]["after"] is not None
    assert 1 < outcome["spent"]["calls"] <= 7


def write_questions():
    words = [f"word{number}" for number in range(60)]
    lines = [f'Delete every "w" in "{word}".\t{word[1:]}' for word in words]
    Path("own.tsv").write_text("\n".join(["Prompt\tGold", *lines]))
    return ["--data", "own.tsv", "--columns", "question=Prompt,answer=Gold"]


def words_asked(server):
    return {word for body in server.bodies for word in re.findall(r"word\d+", str(body["messages"]))}


def test_a_users_data_is_kept_apart_from_its_test(serve, tocad):
    data, server = write_questions(), serve(script=lambda turns: Truthful().solve(turns[-1]["content"]))
    assert optimize(tocad, server, "direct", "bootstrap", *data, "--limit", 5)["dev"]["n"] == 5
    demos = set(re.findall(r"word\d+", Path("saved.json").read_text()))
    assert (len(demos), len(words_asked(server))) == (4, 4 + 5)
    data += serve().flags
    result = tocad("run", *data, "--program", "direct", "direct", "--load", "saved.json", "--out", "r")
    scored = {re.search(r"word\d+", row["question"])[0] for row in saved_rows("r")}
    assert ("held-out part" in result.err, scored & words_asked(server), 15 < len(scored) < 35) == (True, set(), True)
    tocad("run", *data, "--program", "fs4", "--split", "held-out", "--out", "r")
    assert len(saved_rows("r")) == 3 * len(scored)


@pytest.mark.parametrize("splits", [("train", "test"), ("train", "validation", "test")])
def test_a_datasets_own_splits_lose_their_overlap(splits):
    parts = {
        name: datasets.Dataset.from_dict({"word": [f"word{number}" for number in range(30 * place, 30 * place + 40)]})
        for place, name in enumerate(splits)
    }
    rows = tuning_rows(datasets.DatasetDict(parts), 99, tasks=None, words="frequent", columns=None, seed=0)
    train, dev = ({row["word"] for row in part} for part in (rows.train, rows.dev))
    assert train and dev
    assert not (train & dev or (train | dev) & set(parts["test"]["word"]) or rows.seen)


def test_too_little_data_is_refused(serve, tocad):
    Path("words.txt").write_text("one")
    argv = ["--optimizer", "gepa", "--data", "words.txt", "--out", "saved.json"]
    assert "too few rows" in tocad("optimize", *serve().flags, *argv).error


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_there_is_one_progress_display(serve, tocad, optimizer):
    argv = ["--optimizer", optimizer, "--limit", 1, "--budget", 80, "--out", "saved.json"]
    lines = tocad("optimize", *serve(script=lost_without_our_instructions).flags, *argv).err.splitlines()
    assert len(lines) >= 3
    assert [line for line in lines if not re.match(rf"{optimizer}: \d+ of 80 calls, ", line)] == []


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("task", ["reverse", "del_word"])
def test_a_task_that_is_no_edit_of_letters(serve, tocad, task, optimizer):
    lines = [f"del_word,we saw the fox{number} run,the,we saw fox{number} run" for number in range(40)]
    Path("rows.csv").write_text("\n".join(["task,sentence,item,answer", *lines]))
    data, server = (
        ["--task", task, *(["--data", "rows.csv"] if task == "del_word" else [])],
        serve(script=lost_without_our_instructions),
    )
    assert optimize(tocad, server, "tocad", optimizer, *data, "--budget", 200)["dev"] == {
        "n": 1,
        "before": 1,
        "after": 1,
    }
    build_program("tocad").load("saved.json")
    server.bodies.clear()
    assert tocad("run", *server.flags, *data, "--load", "saved.json", "--limit", 1, "--out", "tuned").status == 0
    if optimizer == "bootstrap":
        tuned, server.bodies = server.bodies, []
        tocad("run", *server.flags, *data, "--limit", 1, "--no-cache")
        sizes = (sorted(len(body["messages"]) for body in bodies) for bodies in (tuned, server.bodies))
        assert {size - untuned for size, untuned in zip(*sizes, strict=True)} == {8}


@pytest.mark.parametrize("task", MADE_UP_TASKS)
def test_a_task_without_generated_rows_is_tuned_on_made_up_ones(serve, tocad, task):
    outcome = optimize(tocad, serve(script=Able()), "tocad", "bootstrap", "--task", task, "--limit", 6)
    assert outcome["dev"] == {"n": 6, "before": 6, "after": 6}  # so their answers are a perfect model's
