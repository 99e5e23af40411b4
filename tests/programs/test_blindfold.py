"""The model does the character work, in every program of the registry."""

from functools import partial

import dspy
import pytest

from tests.conftest import start_python
from tests.support.blindfold import CHECKS
from tests.support.scripted import Truthful, scripted_lm
from tocad.data.tasks import TASKS
from tocad.programs.registry import PROGRAMS, build_program
from tocad.signatures.tasks import WORDINGS

every_program = pytest.mark.parametrize("name", PROGRAMS)


def predict(name, script, inputs):
    with dspy.context(lm=scripted_lm(script)):
        return build_program(name)(**inputs)


@every_program
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("check", CHECKS)
def test_blindfold(name, task, check):
    check(partial(build_program, name), task)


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


def test_composing_imports_no_torch():
    code = "import sys, tocad; tocad.ToCAD(); tocad.ToCADPlus(); print({'torch', 'tocad.data'} & set(sys.modules))"
    assert start_python("-c", code).communicate()[0].strip() == "set()"


def test_the_two_task_tables_agree():
    assert list(TASKS) == list(WORDINGS)
    assert all(set(WORDINGS[task].inputs) <= set(TASKS[task].inputs) for task in TASKS)
