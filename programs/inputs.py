"""The checks on a program's inputs, and how letters are written in a prompt."""

import re
from collections.abc import Mapping, Sequence

from tocad.errors import ToCADError
from tocad.signatures.forms import NOTHING
from tocad.signatures.rule import Rule
from tocad.signatures.task import Task
from tocad.signatures.tasks import KNOWN_TASKS, input_names, is_rule, worded_as
from tocad.text import SAME_CASE, checked_input, has_gaps


def task_for(task: str) -> Task:
    if task not in KNOWN_TASKS:
        raise ToCADError(f"unknown task {task!r}: choose from {', '.join(KNOWN_TASKS)}")
    return task if isinstance(task, Task) else KNOWN_TASKS[task]


def rule_of(task: str) -> Rule:
    if not isinstance(rule := task_for(task), Rule):
        raise ToCADError(f"the {task} task is no edit of a word's letters: give it to a whole program, not to a stage")
    return rule


def checked_inputs(task: str, given: Mapping[str, object]) -> dict[str, str]:
    """Those that the task takes. A rule takes a `sentence`, which is any text, in the place of its `word`."""
    names = task_for(task).inputs
    if is_rule(task) and given.get("sentence") and not given.get("word"):
        names = ["sentence" if name == "word" else name for name in names]
    usual = {"matching": SAME_CASE, **getattr(task, "chosen", {})}
    return {
        name: checked_input(name, usual.get(name) if given.get(name) in (None, "") else given[name]) for name in names
    }


def request_of(task: str, given: Mapping[str, object]) -> tuple[Task, dict[str, str]]:
    """A program's arguments, checked. Any task may come with `word`, `target`, `new` and `question`."""
    its_task = task_for(worded_as(task, given))
    inputs = checked_inputs(its_task, given)
    # A row that is a question may have columns of its own.
    allowed = {"word", "target", "new", "question", *(input_names() if "question" in inputs else inputs)}
    if unused := [name for name, value in given.items() if name not in allowed and value not in (None, "")]:
        raise ToCADError(f"the {its_task} task takes {', '.join(its_task.inputs)}, and no {unused[0]}")
    return its_task, inputs


def question_for(task: str, inputs: Mapping[str, object]) -> str:
    """The whole task in words."""
    its_task = task_for(worded_as(task, inputs))
    return its_task.asked(checked_inputs(its_task, inputs))


def source_of(task: str, inputs: Mapping[str, object]) -> str:
    """What a reply may quote from its question, for `read_answer`. For a choice, that is the options."""
    its_task = task_for(worded_as(task, inputs))
    if "question" in its_task.inputs:  # its own punctuation is no part of an answer
        return " ".join(re.findall(r"""(?<=["“'])[^\s"]++(?=["”])|\w++""", str(inputs.get("question", ""))))
    names = ("first", "second") if its_task.kind == "choice" else its_task.inputs
    texts = its_task.with_subject(inputs)
    return " ".join(str(texts.get(name, "")) for name in names if name != "matching")


def task_letters(task: str, target: str, new: str | None) -> dict[str, str]:
    given, needed = {"target": target, "new": new}, rule_of(task).inputs
    return {name: checked_input(name, value) if name in needed else "" for name, value in given.items()}


def checked_letters(letters: Sequence[str]) -> list[str]:
    if isinstance(letters, str):
        raise ToCADError("letters must be a list, such as Atomize returns, not one string")
    if any(map(has_gaps, letters)):
        raise ToCADError("a stage takes the letters of one word, with no spaces: give a text to a whole program")
    return list(letters)


def spaced(items: Sequence[str]) -> str:
    return " ".join(items) or NOTHING


def checked_shots(shots: int, most: int) -> int:
    if not 0 <= shots <= most:
        raise ToCADError(f"shots must be from 0 to {most} for this program, not {shots}")
    return shots
