"""The model does the character work: when it is wrong alike on every route, so is the program."""

import ast

import dspy
import pytest

from tests.conftest import ROOT, start_python
from tests.support.scripted import Truthful, inputs_for, scripted_lm
from tocad.data.tasks import TASKS
from tocad.programs.registry import PROGRAMS, build_program
from tocad.signatures.tasks import WORDINGS

every_program = pytest.mark.parametrize("name", PROGRAMS)
every_task = pytest.mark.parametrize("task", TASKS)


class SpellsAnotherWord(Truthful):
    def letters(self, word):
        return super().letters({"hello": "lullaby", "HELLO": "LULLABY"}.get(word, word))


class EditsAnotherLetter(Truthful):
    def edits(self, letter, task, target, new):
        return super().edits(letter, task, "h", new)


class JoinsAnotherString(Truthful):
    def joined(self, items):
        return "zzz"

    def counted(self, items):
        return 77


def predict(name, script, inputs):
    with dspy.context(lm=scripted_lm(script)):
        return build_program(name)(**inputs)


@every_program
@every_task
def test_a_truthful_model_is_right(name, task):
    inputs, truth = inputs_for(task)
    prediction = predict(name, Truthful(), inputs)
    assert prediction.answer == truth
    assert prediction.get("verified", True)


@every_program
@every_task
def test_a_wrong_stage_gives_exactly_its_wrong_answer(name, task):
    inputs, truth = inputs_for(task)
    for script, wrong in [
        (SpellsAnotherWord(), inputs_for(task, word="lullaby")[1]),
        (EditsAnotherLetter(), inputs_for(task, target="h")[1]),
        (JoinsAnotherString(), "77" if task == "count" else "zzz"),
    ]:
        assert predict(name, script, inputs).answer == wrong != truth


@every_program
@pytest.mark.parametrize(
    ("word", "task", "target", "new", "answer"),
    [
        ("Anna", "deletion", "a", "", "Ann"),
        ("aaa", "deletion", "a", "", ""),
        ("hello", "substitution", "z", "x", "hello"),
        ("hello", "substitution", "l", "L", "heLLo"),
        ("hello", "count", "z", "", "0"),
        ("007", "insertion", "0", "1", "01017"),
        ("null", "deletion", "x", "", "null"),
        ("o'clock-in", "substitution", "-", "'", "o'clock'in"),
        ("a_b>c", "deletion", "b", "", "a_>c"),
        ("cafe\u0301", "insertion", "é", "s", "cafés"),
        ("straße", "deletion", "e", "", "straß"),
        ("οδός", "substitution", "ς", "σ", "οδόσ"),
        ("привет", "swap", "п", "т", "тривеп"),
        ("किताब", "deletion", "ता", "", "किब"),
    ],
)
def test_any_script_is_valid_input(name, word, task, target, new, answer):
    prediction = predict(name, Truthful(), {"word": word, "task": task, "target": target, "new": new})
    assert prediction.answer == answer
    assert prediction.get("verified", True)


def test_programs_cannot_reach_the_truth():
    for path in [*(ROOT / "programs").glob("*.py"), *(ROOT / "signatures").glob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [f"{getattr(node, 'module', '')}.{alias.name}" for alias in node.names]
                assert not {"data", "evals", "torch"} & {part for name in names for part in name.split(".")}, path


def test_composing_imports_no_torch():
    code = "import sys, tocad; tocad.ToCAD(); tocad.ToCADPlus(); print({'torch', 'tocad.data'} & set(sys.modules))"
    assert start_python("-c", code).communicate()[0].strip() == "set()"


def test_the_two_task_tables_agree():
    assert list(TASKS) == list(WORDINGS)
    assert all(bool(TASKS[task].new_from) == WORDINGS[task].needs_new for task in TASKS)
