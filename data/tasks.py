"""Each task's true answer, and how its rows are drawn. Its wording is in `signatures/tasks.py`."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict

import regex

from tocad.errors import ToCADError
from tocad.text import checked_letter, checked_word, nfc


class Row(TypedDict):
    word: str
    task: str
    target: str
    new: str
    answer: str


@dataclass(frozen=True)
class Task:
    edit: Callable[[str, str, str], list[str]]
    """What one letter becomes, given the target and the new letter."""
    new_from: Literal["alphabet", "other letters", "word"] | None = None
    finish: Callable[[list[str]], str] = "".join
    cute_file: str | None = None
    cute_columns: tuple[str, ...] = ("target", "new", "word")


TASKS = {
    "deletion": Task(
        lambda letter, target, new: [] if letter == target else [letter],
        cute_file="del_char",
        cute_columns=("target", "word"),
    ),
    "insertion": Task(
        lambda letter, target, new: [letter, new] if letter == target else [letter],
        new_from="alphabet",
        cute_file="ins_char",
        cute_columns=("new", "target", "word"),
    ),
    "substitution": Task(
        lambda letter, target, new: [new if letter == target else letter],
        new_from="other letters",
        cute_file="sub_char",
    ),
    "swap": Task(
        lambda letter, target, new: [{target: new, new: target}.get(letter, letter)],
        new_from="word",
        cute_file="swap_char",
    ),
    "count": Task(
        lambda letter, target, new: [letter] if letter == target else [],
        finish=lambda letters: str(len(letters)),
    ),
}
PAPER_TASKS = ("deletion", "insertion", "substitution")


def letters_of(word: str) -> list[str]:
    """The word's grapheme clusters, in NFC."""
    return list(regex.findall(r"\X", nfc(word)))


def edited_letters(word: str, task: str, target: str, new: str) -> list[str]:
    return [item for letter in letters_of(word) for item in TASKS[task].edit(letter, target, new)]


def task_named(name: str) -> str:
    if (task := name.strip().lower()) not in TASKS:
        raise ToCADError(f"unknown task {name!r:.40}: choose from {', '.join(TASKS)}")
    return task


def make_row(word: str, task: str, target: str, new: str = "") -> Row:
    """A checked row with its true answer."""
    word, task, target = checked_word(word), task_named(task), checked_letter(target, "target")
    if TASKS[task].new_from:
        new = checked_letter(new, "new")
    elif new:
        raise ToCADError(f"{task} takes no new letter, but got {new!r:.40}")
    answer = nfc(TASKS[task].finish(edited_letters(word, task, target, new)))
    return Row(word=word, task=task, target=target, new=new, answer=answer)


def draw_row(word: str, task: str, seed: int, alphabet: Sequence[str], *, repeated: bool = False) -> Row:
    """The paper's recipe: a random letter of the word, and a random new one."""
    chance = random.Random(f"{seed} {task} {word}")
    letters = letters_of(word)
    target = chance.choice([letter for letter in letters if not repeated or letters.count(letter) > 1])
    others = [letter for letter in alphabet if letter != target]
    choices = {
        None: [""],
        "alphabet": alphabet,
        "other letters": others,
        "word": [letter for letter in letters if letter != target] or others,
    }
    return make_row(word, task, target, chance.choice(choices[TASKS[task].new_from]))
