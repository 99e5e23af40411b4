"""The model does the character work, in every program of the registry but Program-of-Thought."""

from functools import partial

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.conftest import start_python
from tests.support.blindfold import CASES, CHECKS, check_the_verdict_is_the_models
from tests.support.scripted import WITHOUT_PYTHON, Truthful, inputs_for, scripted_lm
from tocad.data.letters import letters_of
from tocad.programs.registry import build_program
from tocad.signatures.tasks import LETTER_TASKS

every_program = pytest.mark.parametrize("name", WITHOUT_PYTHON)


def predict(name, script, inputs):
    with dspy.context(lm=scripted_lm(script)):
        return build_program(name)(**inputs)


@every_program
@pytest.mark.parametrize(
    ("task", "case"), [*((task, "short") for task in LETTER_TASKS), *(("insertion", case) for case in list(CASES)[1:])]
)
@pytest.mark.parametrize("check", CHECKS)
def test_blindfold(name, task, case, check):
    program = build_program(name)
    check(lambda: program, task, CASES[case])


@pytest.mark.parametrize("task", LETTER_TASKS)
@pytest.mark.parametrize("case", [case for case in CASES if case != "absent target"])
def test_the_verdict_is_the_models(task, case):
    check_the_verdict_is_the_models(partial(build_program, "tocad-plus"), task, CASES[case])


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


MARKS = [
    *"\"'`“”.,:*$-_>→()[]{}\\/<#=",
    "**",
    '""',
    "```",
    "answer:",
    "<think>",
    "</think>",
    "<ans>",
    "</ans>",
    "\\boxed{",
]
LETTERS = [*"abZ07ßσςİя日", "é", "कि", "👍🏽"]
pieces = st.sampled_from(MARKS) | st.sampled_from(LETTERS)


@every_program
@given(st.lists(pieces, min_size=1, max_size=5).map("".join), st.sampled_from(LETTER_TASKS), pieces, st.data())
def test_a_perfect_model_is_right_on_every_valid_word(name, word, task, new, data):
    target = data.draw(st.sampled_from(letters_of(word + "a")))
    inputs, answer = inputs_for(task, word, target, letters_of(new)[0])
    assert predict(name, Truthful(), inputs).answer == answer


@every_program
@pytest.mark.parametrize(
    "word",
    [
        "etc.",
        '"at"',
        "'t'",
        '"t"',
        "*at*",
        "**ta**",
        "$ta$",
        "a-tb",
        "a,tb",
        "[ta]",
        "```t",
        "answer:tx",
        "<ans>ta</ans>",
    ],
)
def test_a_words_own_marks_are_not_read_as_formatting(name, word):
    inputs, answer = inputs_for("deletion", word, "t")
    assert predict(name, Truthful(), inputs).answer == answer


def test_composing_imports_no_torch():
    code = "import sys, tocad; tocad.ToCAD(); tocad.ToCADPlus(); print({'torch', 'tocad.data'} & set(sys.modules))"
    assert start_python("-c", code).communicate()[0].strip() == "set()"
