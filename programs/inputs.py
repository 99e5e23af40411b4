"""The checks on a program's inputs, and how letters are written in a prompt."""

import re
from collections.abc import Mapping, Sequence

from tocad.errors import ToCADError
from tocad.signatures.forms import NOTHING
from tocad.signatures.rule import Rule
from tocad.signatures.tasks import WORDINGS, is_rule, worded_as
from tocad.signatures.wording import Wording
from tocad.text import checked_input


def wording_of(task: str) -> Wording:
    if task not in WORDINGS:
        raise ToCADError(f"unknown task {task!r}: choose from {', '.join(WORDINGS)}")
    return task if isinstance(task, Rule) else WORDINGS[task]


def rule_of(task: str) -> Rule:
    if not isinstance(rule := wording_of(task), Rule):
        raise ToCADError(f"the {task} task is no edit of a word's letters: give it to a whole program, not to a stage")
    return rule


def checked_inputs(task: str, given: Mapping[str, object]) -> dict[str, str]:
    """Those that the task takes. A rule takes a `sentence`, which is any text, in the place of its `word`."""
    names = wording_of(task).inputs
    if is_rule(task) and "sentence" in given and not given.get("word"):
        names = ["sentence" if name == "word" else name for name in names]
    return {name: checked_input(name, given.get(name)) for name in names}


def question_for(task: str, inputs: Mapping[str, object], *, briefly: bool = False) -> str:
    """The whole task in words. `briefly` leaves out any definition that follows the question."""
    values = checked_inputs(task := worded_as(task, inputs), inputs)
    wording, filled = wording_of(task), {"word": values.get("sentence")} | values
    return wording.question.format_map(filled) if briefly else wording.asked(filled)


def source_of(task: str, inputs: Mapping[str, object]) -> str:
    """What a reply may quote from its question, for `read_answer`. For a choice, that is the options."""
    wording = wording_of(worded_as(task, inputs))
    if "question" in wording.inputs:  # its own punctuation is no part of an answer
        return " ".join(re.findall(r"""(?<=["“'])[^\s"]++(?=["”])|\w++""", str(inputs.get("question", ""))))
    names = ("first", "second") if wording.kind == "choice" else wording.inputs
    texts = {**inputs, "word": inputs.get("word") or inputs.get("sentence", "")}
    return " ".join(str(texts.get(name, "")) for name in names if name != "matching")


def task_letters(task: str, target: str, new: str | None) -> dict[str, str]:
    given, needed = {"target": target, "new": new}, rule_of(task).inputs
    return {name: checked_input(name, value) if name in needed else "" for name, value in given.items()}


def spaced(items: Sequence[str]) -> str:
    if isinstance(items, str):
        raise ToCADError("letters must be a list, such as Atomize returns, not one string")
    return " ".join(items) or NOTHING


def checked_shots(shots: int, most: int) -> int:
    if not 0 <= shots <= most:
        raise ToCADError(f"shots must be from 0 to {most} for this program, not {shots}")
    return shots
