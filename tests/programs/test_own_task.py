"""A `Task` that is defined outside the package: one value gives its programs, rows and truths."""

import json
import pickle
import runpy
import sys
from pathlib import Path

import dspy
import pytest

import tocad
from tests.conftest import ROOT, saved_rows
from tests.support.able import Able, planning, scored
from tests.support.scripted import WITHOUT_PYTHON, scripted_lm
from tocad.signatures.tasks import KNOWN_TASKS

FILE = ROOT / "examples/own_tasks.py"


@pytest.fixture(autouse=True)
def lm(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in [name for name in sys.modules if name.startswith("_tocad_program_")]:
        del sys.modules[name]
    with dspy.context(lm=(lm := scripted_lm(Able()))):
        yield lm


@pytest.fixture
def tasks():
    return runpy.run_path(str(FILE))


@pytest.mark.parametrize(
    ("task", "inputs", "answer"),
    [
        ("PALINDROME", {"word": "level"}, "Yes"),
        ("PALINDROME", {"word": "lever"}, "No"),
        ("REVERSE_COMPLEMENT", {"strand": "GATTC"}, "GAATC"),
        ("MORSE", {"word": "sos"}, "... --- ..."),
    ],
)
def test_the_examples_are_answered_and_verified(tasks, task, inputs, answer):
    result = tocad.ToCADPlus()(task=tasks[task], **inputs)
    assert (result.answer, result.verified, tocad.ToCAD()(task=tasks[task], **inputs).answer) == (answer, True, answer)
    assert tocad.load_dataset([inputs], tasks=[tasks[task]])["test"][0]["answer"] == answer


def test_pig_latin():
    example = runpy.run_path(str(ROOT / "examples/pig_latin.py"))
    with dspy.context(lm=scripted_lm(planning({"Oink: (.+)": "into_pig_latin(text)"}))):
        result = example["pig_latin"]()(question="Oink: we'll try yellow apples, ok.")
    assert (result.answer, result.verified) == ("e'llway ytray ellowyay applesay, okay.", True)


@pytest.mark.parametrize("name", [name for name in WITHOUT_PYTHON if name not in ("tocad", "tocad-plus")])
def test_every_baseline_is_asked_its_question(tasks, name):
    lm = scripted_lm(lambda turns: "Yes" if name == "cute" else 'Answer: "Yes"')
    result = tocad.evaluate(name, ["level", "lever"], tasks=[tasks["PALINDROME"]], lm=lm)
    assert (result.accuracy, set(result.rows["expected"])) == (0.5, {"Yes", "No"})
    assert 'Is "level" a palindrome?' in str(lm.engine.backend.seen)
    assert ('Is "alphabet" a palindrome?' in str(lm.engine.backend.seen)) == (name in ("fs1", "fs4", "cute"))


def test_rows_are_generated_for_a_word_or_a_text(capsys):
    acronym = tocad.Task("acronym", question='Abbreviate "{text}".', plan='"".join(w[0] for w in text.split()).upper()')
    rows = tocad.load_dataset(tasks=[acronym], limit=3)["dev"]
    assert all(row["answer"] == "".join(w[0] for w in row["text"].split()).upper() != "" for row in rows)
    assert all(len(row["text"].split()) > 1 for row in rows)
    assert tocad.evaluate("tocad-plus", rows).accuracy == 1
    tocad.load_dataset(tasks=[tocad.Task("mirror", question="{word}?", plan="word == word[::-1]")], limit=1)
    assert "nearly every mirror row of frequent words has the answer 'No'" in capsys.readouterr().err


def test_a_task_that_is_defined_again_has_new_truths():
    first = tocad.Task("end", question="{word}?", plan="word[0]")
    before = tocad.load_dataset(tasks=[first], limit=3)["dev"]
    after = tocad.load_dataset(tasks=[tocad.Task("end", question="{word}?", plan="word[-1]")], limit=3)["dev"]
    assert [list(before["answer"]), list(after["answer"])] == [[word[n] for word in before["word"]] for n in (0, -1)]
    with pytest.raises(tocad.ToCADError, match="was defined again"):
        tocad.load_dataset(tasks=[first])


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"question": "No inputs"}, "needs {word}, or another placeholder"),
        ({"question": "{answer}"}, "cannot be called 'answer'"),
        ({"question": "{Word}"}, "cannot be called 'Word'"),
        ({"question": "{word.upper}"}, "cannot be called"),
        ({"question": "{word"}, "not well formed"),
        ({"question": "{word}", "solved": [{"word": "a"}]}, "needs word and answer"),
    ],
)
def test_a_faulty_task_is_refused(parts, cause):
    with pytest.raises(tocad.ToCADError, match=cause):
        tocad.Task("mine", **parts)


def test_its_own_columns_reach_a_users_program_and_are_stored(tasks, tocad_command):
    class Mine(dspy.Module):
        def forward(self, strand):
            return dspy.Prediction(answer=strand)

    Path("dna.csv").write_text("Strand;task\nAT;reverse_complement\nAA;reverse_complement\n")
    assert tocad.evaluate(Mine(), "dna.csv", out="run").accuracy == 0.5
    del KNOWN_TASKS["reverse_complement"]
    assert sorted(tocad.load_run("run").rows["strand"]) == ["AA", "AT"]
    assert tocad_command("report", "run").status == 0


def test_the_columns_of_a_question_under_its_own_task_name_reach_the_program_too():
    class Mine(dspy.Module):
        def forward(self, word):
            return dspy.Prediction(answer=word)

    rows = [{"task": "echo", "question": "Say otter.", "word": "otter", "answer": "otter"}]
    for _ in range(2):
        assert tocad.evaluate({"mine": Mine(), "ours": "tocad"}, rows, out="run").accuracy == {"mine": 1, "ours": 0}
    assert not Path("run/replaced.jsonl").exists()


def test_a_row_that_has_no_answer_by_its_plan_is_refused(tasks):
    with pytest.raises(tocad.ToCADError, match=r"row 1: .*GAX.* the table has no entry for 'X'"):
        tocad.load_dataset([{"strand": "GA"}, {"strand": "GAX"}], tasks=[tasks["REVERSE_COMPLEMENT"]])
    assert tocad.ToCADPlus()(task=tasks["REVERSE_COMPLEMENT"], strand="GAX").answer == "There is none."


def test_run_edit_and_optimize(serve, tocad_command):
    flags = [*serve(script=Able()).flags, "--task", f"{FILE}:PALINDROME"]
    shown = tocad_command("edit", "level", *flags, "--explain").out
    assert '├─ spell "level" -> [l e v e l]  (checked, 2 calls)' in shown
    assert "true answer Yes match" in " ".join(shown.split())
    argv = ["--optimizer", "bootstrap", "--program", "tocad-plus", "--limit", 2, "--out", "saved.json"]
    assert tocad_command("optimize", *flags, *argv).status == 0
    tuned = {name for name, state in json.loads(Path("saved.json").read_bytes()).items() if state.get("demos")}
    assert {"prompts.spell", "prompts.turn", "prompts.same"} <= tuned
    assert tocad_command("run", *flags, "--load", "saved.json", "--limit", 2, "--out", "run").status == 0
    assert [row["correct"] for row in saved_rows("run")] == [True, True]


def test_edit_takes_a_tasks_other_inputs(serve, tocad_command):
    argv = ["edit", "Hi, Al", "--task", "shift", *serve(script=Able()).flags]
    assert "true answer Ij, Bm match" in " ".join(tocad_command(*argv, "--input", "places=1").out.split())
    assert "the places is missing" in tocad_command(*argv).error
    assert (
        "no --task takes an input called 'kind'"
        in tocad_command(*argv, "--input", "places=1", "--input", "kind=x").error
    )


def test_ask_keeps_what_it_was_taught(tasks):
    twice = tocad.Task("both_ends", question="Ends of {word}?", plan="morse(word[0] + word[-1])")
    tocad.Ask(requests=[{"request": "Beep ox", "text": "ox", "task": twice}]).save("ask.json")
    del KNOWN_TASKS["both_ends"], KNOWN_TASKS["morse"]
    (loaded := tocad.Ask()).load("ask.json")
    model = planning({"Beep (.+)": "both_ends(text)"})
    with dspy.context(lm=(lm := scripted_lm(model))):
        assert loaded(question="Beep east").answer == ". -"
    assert "Beep ox" in str(lm.engine.backend.seen[0])


def test_a_task_survives_pickling(tasks):
    twin = pickle.loads(pickle.dumps(tasks["PALINDROME"]))
    assert (twin.parts(), tocad.ToCAD()(task=twin, word="wow").answer) == (tasks["PALINDROME"].parts(), "Yes")


@pytest.mark.parametrize("program", ["tocad", "tocad-plus"])
@pytest.mark.parametrize("subject", [{"word": "sos"}, {"sentence": "so so"}])
def test_a_rule_whose_result_holds_a_space_keeps_it(program, subject):
    codes = {"s": "... ", "o": "--- "}
    rule = tocad.Rule("beep", question='Beep "{word}".', rule="Beep", examples=[{"word": "so", "becomes": codes}])
    tocad.truth_of(rule)(lambda letter, target, new: codes.get(letter, letter))
    record = scored(program, {"task": "beep", **subject}, Able())
    assert (record["answer"], record["correct"]) == (
        "".join(codes.get(c, c) for c in next(iter(subject.values()))),
        True,
    )
    with pytest.raises(tocad.ToCADError, match="no spaces"):
        tocad.Reconstruct()(letters=tocad.Manipulate()(letters=["s"], task=rule).edited)


@pytest.mark.parametrize("text", ["task,sentence,places\nshift,Hi there,1\n", "Sentence\tplaces\nHi there\t1\n"])
def test_a_rules_row_may_have_a_sentence(text):
    Path("rows.csv").write_text(text)
    (row,) = tocad.evaluate("tocad-plus", "rows.csv", tasks=["shift"], out="run").rows
    assert (row["answer"], row["correct"], "Hi there" in row["question"]) == ("Ij uifsf", True, True)
