"""A `Rule` that is defined outside the package."""

import copy
import json
import pickle
import runpy
import sys
from functools import partial
from pathlib import Path

import dspy
import pytest

import tocad
from tests.conftest import ROOT, saved_rows, start_python
from tests.support import blindfold
from tests.support.scripted import WITHOUT_PYTHON, Truthful, scripted_lm
from tocad.programs.registry import build_program

FILE = ROOT / "examples/own_rule.py"
TASK = ["--task", f"{FILE}:DOUBLE"]
PARTS = {
    "question": 'Double every "{target}" in "{word}".',
    "rule": "Double every {target}",
    "examples": [{"word": "otter", "target": "t", "becomes": {"t": "tt"}}],
}


@pytest.fixture(autouse=True)
def imported_afresh(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in [name for name in sys.modules if name.startswith("_tocad_program_")]:
        del sys.modules[name]


@pytest.fixture
def double():
    return runpy.run_path(str(FILE))["DOUBLE"]


@pytest.mark.parametrize("name", WITHOUT_PYTHON)
def test_every_program_runs_it_and_the_model_does_the_work(name, double):
    for check in blindfold.CHECKS:
        check(partial(build_program, name), double, blindfold.Case())


@pytest.mark.parametrize(
    ("program", "shots"), [(tocad.ToCADPlus(), 2), (tocad.ToCAD(shots=2), 2), (tocad.FewShot(), 4)]
)
@pytest.mark.parametrize("word", ["hello", "HeLlo", "молоко"])
def test_a_program_that_was_built_earlier_shows_its_demos(program, shots, word, double):
    with dspy.context(lm=(lm := scripted_lm())):
        result = program(word=word, task=double, target=word[1])
    assert (result.answer, result.get("verified", True)) == (word.replace(word[1], word[1] * 2), True)
    turns = next(turns for turns in lm.engine.backend.seen if "Double" in turns[-1]["content"])
    assert (len(turns), turns[2]["content"][:8]) in ((2 + 2 * shots, "p -> p p"), (2 + 2 * shots, '"ppepppp'))


def test_a_rule_without_picks_may_change_any_letter():
    rule = tocad.Rule("either", **PARTS | {"question": 'Twice "{target}" in "{word}".', "rule": "Twice {target}"})
    tocad.truth_of(rule)(lambda letter, target, new: letter * (1 + (letter.lower() == target)))
    with dspy.context(lm=scripted_lm()):
        result = tocad.ToCADPlus()(word="Tot", task=rule, target="t")
    assert (result.answer, result.verified) == ("TTott", True)


def test_a_count_of_a_class_of_letters_needs_no_target():
    examples = [{"word": "otter", "becomes": {"o": "o", "e": "e"}}]
    vowels = tocad.Rule(
        "vowels", question='Count the vowels of "{word}".', rule="Keep vowels", examples=examples, counts=True
    )
    tocad.truth_of(vowels)(lambda letter, target, new: letter * (letter in "aeiou"))
    result = tocad.evaluate(["tocad-plus", "fs4"], ["banana", "sky"], tasks=[vowels], lm=scripted_lm())
    assert (set(result.rows["answer"]), result.accuracy) == ({"3", "0"}, {"tocad-plus": 1, "fs4": 1})


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("deletion", {}, "a name of its own"),
        ("a", {"picks": ["new"]}, "its picks must be"),
        ("a", {"picks": "target"}, "its picks must be"),
        ("a", {"picks": ["target"], "examples": [{"word": "ot", "target": "t", "becomes": {"o": ""}}]}, "its picks"),
        ("Two words", {}, "a name of its own"),
        ("a", {"question": "Double {target}."}, "needs {word}"),
        ("a", {"rule": "Double every {letter}"}, "needs {word}"),
        ("a", {"rule": "Double every {"}, "not well formed"),
        ("a", {"examples": [{"word": "otter", "becomes": {}}]}, "target letter is missing"),
        ("a", {"examples": [{"word": "otter", "target": "t"}]}, "becomes"),
        ("a", {"examples": [{"word": "otter", "target": "t", "becomes": {"t": "ttt"}}]}, "but by its truth 'tt'"),
    ],
)
def test_a_faulty_rule_is_refused(name, change, message):
    with pytest.raises(tocad.ToCADError, match=message):
        tocad.truth_of(tocad.Rule(name, **PARTS | change))(
            lambda letter, target, new: letter * (1 + (letter == target))
        )


def test_a_rule_is_text_only_and_is_scored_only_with_its_own_truth(double):
    assert not any(map(callable, vars(double).values()))
    assert copy.deepcopy(double) is double
    again = tocad.Rule("double", **PARTS)
    for rule in (double, again):
        with pytest.raises(tocad.ToCADError, match="no truth, or was defined again"):
            tocad.evaluate("fs4", None, tasks=[rule], lm=scripted_lm())
    assert vars(pickle.loads(pickle.dumps(again))) == vars(again)


def test_stages_optimize_and_edit(serve, tocad_command):
    flags = [*serve().flags, *TASK]
    stages = json.loads(tocad_command("stages", *flags, "--shots", 2, "--limit", 2, "--json").out)["results"]
    assert [(one["task"], one["accuracy"]) for one in stages] == [("double", 1)] * 3
    tocad_command("optimize", *flags, "--optimizer", "bootstrap", "--limit", 2, "--out", "saved.json")
    assert {demo["task"] for demo in json.loads(Path("saved.json").read_bytes())["manipulate.edit"]["demos"]} == {
        "double"
    }
    assert "tocad (bootstrap) 8 double 1.000" in " ".join(
        tocad_command("run", *flags, "--load", "saved.json").out.split()
    )
    assert "true answer hellllo match" in " ".join(tocad_command("edit", "hello", *flags, "--target", "l").out.split())
    assert "is not a tocad.Task or a tocad.Rule" in tocad_command("run", "--task", f"{FILE}:double").error


@pytest.mark.slow
def test_a_run_is_diagnosed_and_reported_without_the_rule(serve, tocad_command):
    class MissesTheSecond(Truthful):
        def edit(self, question):
            return "l -> l".join(super().edit(question).rsplit("l -> l l", 1))

    Path("rows.csv").write_text("word,task,target\nlily,double,l")
    flags = [*serve(script=MissesTheSecond()).flags, "--out", "run"]
    tocad_command("run", *flags, *TASK, "--data", "rows.csv")
    assert [row["answer"] for row in saved_rows("run")] == ["llily"]
    assert start_python("-m", "tocad", "report", "run").communicate()[1] == ""
    assert "tocad,rewrite,0,1,0,0,1" in Path("report/errors.csv").read_text("utf-8")
    Path("rows.csv").write_text("word,task,target\nlily,deletion,l")
    assert "name it in --task too" in start_python("-m", "tocad", "run", *flags, "--data", "rows.csv").communicate()[1]
