"""The data side of a task: its columns, its truth and its scorer, and how its rows are drawn."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from tocad.data.exact import ExactSteps
from tocad.data.letters import LetterCount, LetterRule, letters_of
from tocad.data.rule_truths import truth_of_rule
from tocad.errors import ToCADError
from tocad.files import digest
from tocad.plans.run import run_plan
from tocad.plans.values import NoSuchItem
from tocad.signatures.table import CHARBENCH, QUESTION
from tocad.signatures.task import VERDICTS, Kind, Task
from tocad.signatures.tasks import BUILT_IN_TASKS, CUTE_NAMES, KNOWN_TASKS, input_names, is_rule, worded_as
from tocad.text import checked_input, nfc

Row = dict[str, str]
"""`task`, that task's inputs, and `answer`."""
Inputs = Mapping[str, str]
ALL_TASKS = "all"
PAPER_TASKS = ("deletion", "insertion", "substitution")
# Where a sentence's words end is its benchmark's choice. CUTE scores these tasks in lower case.
_ON_WORDS = ("contains_word", "del_word", "ins_word", "sub_word", "swap_word")
_JUDGED_BY_THE_DATA = (*_ON_WORDS, "orth", "sem")
_TEXTS = ("sentence", "text")


def same_text(answer: str, truth: str) -> bool:
    return nfc(answer) == nfc(truth)


def _same_in_any_case(answer: str, truth: str) -> bool:
    return same_text(answer.lower(), truth.lower())


def _same_number(answer: str, truth: str) -> bool:
    try:
        return int(answer) == int(truth)
    except ValueError:
        return False


def scorer_of(task: str) -> Callable[[str, str], bool]:
    """It says whether an answer matches the truth."""
    return _same_in_any_case if task in _ON_WORDS else _same_number if task in CHARBENCH else same_text


@dataclass(frozen=True)
class TaskData:
    inputs: tuple[str, ...]
    """The columns that a program gets, beside `task`. One that the question leaves out must be empty."""
    truth: Callable[[Inputs], str] | None = None
    """None where the data must give the answer."""
    draw: Callable[[str, Random, list[str], bool], Row] | None = None
    """Random inputs from a word and an alphabet. The last argument asks for a target that repeats."""
    by_letter: LetterRule | None = None
    """For the diagnosis of a rule."""


def data_of(name: str, row: Mapping[str, object] | None = None) -> TaskData:
    """A rule's `row` may have a `sentence` in the place of its `word`."""
    task = KNOWN_TASKS[name]
    if is_rule(name):
        data = _by_letter(truth_of_rule(name))
        if row and row.get("sentence") and not row.get("word"):
            return TaskData(("sentence", *data.inputs[1:]), partial(_by_its_plan, task))
        return data
    if not task.plan or task in _JUDGED_BY_THE_DATA:
        return TaskData(tuple(task.inputs))
    can_be_drawn = set(task.inputs[1:]) <= {"target", "new"} and task not in BUILT_IN_TASKS
    draw = _DRAWS.get(task, partial(_any_inputs, task.inputs[0]) if can_be_drawn else None)
    return TaskData(tuple(task.inputs), partial(_by_its_plan, task), draw=draw)


def _by_letter(rule: LetterRule) -> TaskData:
    return TaskData(("word", "target", "new", *rule.settings), rule.truth, draw=rule.draw, by_letter=rule)


def _by_its_plan(task: Task, inputs: Inputs) -> str:
    assert task.plan
    try:
        return run_plan(task.plan, task.with_subject(inputs), ExactSteps())
    except NoSuchItem as error:
        raise NoSuchItem(f"`{task.asked(inputs):.120}` has no answer: {error}") from None


def _any_inputs(subject: str, text: str, chance: Random, alphabet: list[str], _repeated: bool) -> Row:
    target = chance.choice(letters_of("".join(text.split())))
    return {subject: text, "target": target, "new": chance.choice([one for one in alphabet if one != target])}


def _word_alone(word: str, *_unused: object) -> Row:
    return {"word": word}


def _sought_letter(word: str, chance: Random, alphabet: list[str], _repeated: bool) -> Row:
    """One of the word's, half of the time."""
    letters = letters_of(word)
    absent = [letter for letter in alphabet if letter not in letters]
    return {"word": word, "target": chance.choice(absent if absent and chance.random() < 0.5 else letters)}


def _placed_letter(word: str, chance: Random, *_unused: object) -> Row:
    return {"word": word, "target": chance.choice(letters_of(word)), "start": chance.choice("01")}


_DRAWS: dict[str, Callable[[str, Random, list[str], bool], Row]] = {
    **dict.fromkeys(("reverse", "spell", "distinct"), _word_alone),
    **dict.fromkeys(("first_place", "last_place"), _placed_letter),
    "spell_inverse": lambda word, *_: {"spelling": " ".join(letters_of(word))},
    "contains_char": _sought_letter,
}


def task_named(name: str) -> str:
    task = name.strip().lower()
    task = CUTE_NAMES.get(task, task)
    if task not in KNOWN_TASKS:
        raise ToCADError(f"unknown task {name!r:.40}: choose from {', '.join(KNOWN_TASKS)}")
    if is_rule(task):
        truth_of_rule(name if isinstance(name, Task) else task)
    elif isinstance(name, Task) and name.parts() != KNOWN_TASKS[task].parts():
        raise ToCADError(f"the task {task} was defined again, and only the later one has its name")
    return task


def task_of(row: Mapping[str, Any]) -> TaskData:
    """A table of questions may sort them under task names of its own. A record may be of a task that is not at hand."""
    if becomes := row.get("becomes"):
        table = dict(zip(letters_of(row["word"]), map(letters_of, becomes), strict=True))
        kind = LetterRule if row["expected"] == nfc("".join(becomes)) else LetterCount
        settings = dict.fromkeys(row.get("inputs", ())[3:], ())
        return _by_letter(kind(lambda letter, *_letters, **_settings: table[letter], None, settings))
    if inputs := row.get("inputs"):
        return TaskData(tuple(inputs))
    task = worded_as(row["task"], row)
    return data_of(task if task in KNOWN_TASKS else QUESTION, row)


def kind_of(row: Mapping[str, Any]) -> Kind:
    """The kind of a row's answer. For a free question, its true answer tells."""
    if (task := worded_as(row["task"], row)) in KNOWN_TASKS and task != QUESTION:
        kind = KNOWN_TASKS[task].kind
        return "text" if kind == "word" and is_rule(task) and not row.get("word") else kind
    answer = row["answer"]
    if answer in VERDICTS.values():
        return "verdict"
    if "question" in row and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", answer):
        return "number"
    return "text" if " " in answer else "word"


def inputs_of(row: Mapping[str, Any]) -> Row:
    """What a program is given: never the answer. A question of a user's task also has its own columns."""
    asked = _asked_in(row)
    if row["task"] in BUILT_IN_TASKS or "question" not in asked:
        return asked
    return asked | {name: row[name] for name in input_names() if row.get(name)}


def _asked_in(row: Mapping[str, Any]) -> Row:
    return {name: row[name] for name in ("task", *task_of(row).inputs)}


def to_stand_alone(row: Row) -> dict[str, Any]:
    """What a record of a user's task also keeps, so that it can be reported without the task."""
    if (name := worded_as(row["task"], row)) in BUILT_IN_TASKS or name not in KNOWN_TASKS:
        return {}
    data = data_of(name, row)
    kept: dict[str, Any] = {"question": KNOWN_TASKS[name].asked(row), "inputs": list(data.inputs)}
    if data.by_letter:
        kept["becomes"] = ["".join(data.by_letter.becomes(letter, row)) for letter in letters_of(row["word"])]
    return kept


def row_id(row: Mapping[str, Any]) -> str:
    """A row is known by what it asks, wherever it stands."""
    return digest(_asked_in(row))


def subject_of(row: Mapping[str, Any]) -> str:
    """The word, sentence or question that a row is about."""
    return str(row[task_of(row).inputs[0]])


def solved_row(task: str, inputs: Mapping[str, object]) -> Row:
    """A checked row with its true answer, or with the given one if the task has no truth."""
    row, data = {"task": (task := task_named(task))}, data_of(task, inputs)
    for name in data.inputs:
        used = name in (data.inputs[0], *KNOWN_TASKS[task].inputs)
        if not used and inputs.get(name):
            raise ToCADError(f"{task} takes no {name} letter, but got {inputs[name]!r:.40}")
        row[name] = checked_input(name, inputs.get(name, "")) if used else ""
    if data.truth:
        return row | {"answer": nfc(data.truth(row))}
    return row | {"answer": checked_input("answer", inputs.get("answer") or inputs.get("label"))}


def draw_row(
    word: str, task: str, seed: int, alphabet: list[str], *, repeated: bool = False, others: Sequence[str] = ()
) -> Row:
    """For a task on a text, a few of the `others` follow the word."""
    if (draw := data_of(task).draw) is None:
        raise ToCADError(f"{task} rows cannot be made from words: give them with --data, such as --data cute")
    chance, inputs = Random(f"{seed} {task} {word}"), KNOWN_TASKS[task].inputs
    if inputs[0] in _TEXTS and others:
        word = " ".join([word, *chance.choices(others, k=chance.randint(1, 4))])
    drawn = draw(word, chance, alphabet, repeated)
    return solved_row(task, {name: drawn[name] for name in inputs})


def absent_row(word: str, task: str, seed: int, alphabet: list[str]) -> Row:
    """A row whose target is not in its word, as most words of a phrase have it."""
    row, chance = draw_row(word, task, seed, alphabet), Random(f"{seed} absent {task} {word}")
    if not row.get("target"):
        raise ToCADError(f"{task} has no target that could be absent: use other --words")
    taken = {*letters_of(word), row.get("new")}
    return solved_row(task, row | {"target": chance.choice([letter for letter in alphabet if letter not in taken])})


def count_row(word: str, seed: int, alphabet: list[str]) -> Row:
    """The commonest letter, or for one row in six an absent one. A random letter would mostly occur once."""
    letters, chance = letters_of(word), Random(f"{seed} count {word}")
    absent, most = [letter for letter in alphabet if letter not in letters], max(map(letters.count, letters))
    commonest = [letter for letter in letters if letters.count(letter) == most]
    target = chance.choice(absent if absent and chance.random() < 1 / 6 else commonest)
    return solved_row("count", {"word": word, "target": target})
