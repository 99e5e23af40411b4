"""The tasks: each one's inputs, truth and scorer, and how its rows are drawn. Wordings are in `signatures/tasks.py`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from tocad.data.letters import LetterCount, LetterRule, any_letter, letter_of_the_word, other_letter
from tocad.errors import ToCADError
from tocad.signatures.tasks import WORDINGS
from tocad.text import checked_input, nfc

Row = dict[str, str]
"""`task`, that task's inputs, and `answer`."""
Inputs = Mapping[str, str]


def same_text(answer: str, truth: str) -> bool:
    return nfc(answer) == nfc(truth)


@dataclass(frozen=True)
class Task:
    inputs: tuple[str, ...]
    """The columns that a program gets, beside `task`. One that the wording leaves out must be empty."""
    truth: Callable[[Inputs], str]
    scorer: Callable[[str, str], bool] = same_text
    """Whether an answer matches the truth."""
    draw: Callable[[str, Random, list[str], bool], Row] | None = None
    """Random inputs from a word and an alphabet. The last argument asks for a target that repeats."""
    edited: Callable[[Inputs], list[str]] | None = None
    """For diagnosis: what stage 2 should give."""
    missed_some: Callable[[Inputs, str], bool] | None = None
    """For diagnosis: whether an answer is what skipping occurrences of the target would give."""


def _by_letter(rule: LetterRule) -> Task:
    return Task(("word", "target", "new"), rule.truth, draw=rule.draw, edited=rule.edited, missed_some=rule.missed_some)


TASKS = {
    "deletion": _by_letter(LetterRule(lambda letter, target, new: [] if letter == target else [letter])),
    "insertion": _by_letter(
        LetterRule(lambda letter, target, new: [letter, new] if letter == target else [letter], any_letter)
    ),
    "substitution": _by_letter(
        LetterRule(lambda letter, target, new: [new if letter == target else letter], other_letter)
    ),
    "swap": _by_letter(
        LetterRule(lambda letter, target, new: [{target: new, new: target}.get(letter, letter)], letter_of_the_word)
    ),
    "count": _by_letter(LetterCount(lambda letter, target, new: [letter] if letter == target else [])),
}
PAPER_TASKS = ("deletion", "insertion", "substitution")


def task_named(name: str) -> str:
    if (task := name.strip().lower()) not in TASKS:
        raise ToCADError(f"unknown task {name!r:.40}: choose from {', '.join(TASKS)}")
    return task


def inputs_of(row: Mapping[str, Any]) -> Row:
    """What a program is given: never the answer."""
    return {name: row[name] for name in ("task", *TASKS[row["task"]].inputs)}


def solved_row(task: str, inputs: Mapping[str, object]) -> Row:
    """A checked row with its true answer."""
    row = {"task": (task := task_named(task))}
    for name in TASKS[task].inputs:
        used = name in WORDINGS[task].inputs
        if not used and inputs.get(name):
            raise ToCADError(f"{task} takes no {name} letter, but got {inputs[name]!r:.40}")
        row[name] = checked_input(name, inputs.get(name, "")) if used else ""
    return row | {"answer": nfc(TASKS[task].truth(row))}


def draw_row(word: str, task: str, seed: int, alphabet: list[str], *, repeated: bool = False) -> Row:
    if (draw := TASKS[task].draw) is None:
        raise ToCADError(f"{task} rows cannot be made from words: give them with --data")
    return solved_row(task, draw(word, Random(f"{seed} {task} {word}"), alphabet, repeated))
