"""The tasks: each one's inputs, truth and scorer, and how its rows are drawn. Wordings are in `signatures/`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from tocad.data.letters import (
    LetterCount,
    LetterRule,
    any_letter,
    count_in_text,
    edited_text,
    letter_of_the_word,
    letters_of,
    other_letter,
)
from tocad.data.more_truths import (
    MORE_TRUTHS,
    each_word_backwards,
    letters_alone,
    nth_letters,
    places_of_target,
    words_backwards,
)
from tocad.errors import ToCADError
from tocad.files import digest
from tocad.signatures.other_tasks import CHARBENCH, QUESTION
from tocad.signatures.rule import Rule
from tocad.signatures.tasks import BUILT_IN_TASKS, CUTE_NAMES, WORDINGS, is_rule, worded_as
from tocad.signatures.wording import VERDICTS, Kind
from tocad.terminal import describe_with_type
from tocad.text import checked_input, nfc

Row = dict[str, str]
"""`task`, that task's inputs, and `answer`."""
Inputs = Mapping[str, str]
Edit = Callable[..., str]


def same_text(answer: str, truth: str) -> bool:
    return nfc(answer) == nfc(truth)


def _same_in_any_case(answer: str, truth: str) -> bool:
    return same_text(answer.lower(), truth.lower())


def _same_number(answer: str, truth: str) -> bool:
    try:
        return int(answer) == int(truth)
    except ValueError:
        return False


@dataclass(frozen=True)
class Task:
    inputs: tuple[str, ...]
    """The columns that a program gets, beside `task`. One that the wording leaves out must be empty."""
    truth: Callable[[Inputs], str] | None = None
    """None where the data must give the answer."""
    scorer: Callable[[str, str], bool] = same_text
    """Whether an answer matches the truth."""
    draw: Callable[[str, Random, list[str], bool], Row] | None = None
    """Random inputs from a word and an alphabet. The last argument asks for a target that repeats."""
    edited: Callable[[Inputs], list[str]] | None = None
    """For diagnosis: what stage 2 should give."""
    missed_some: Callable[[Inputs, str], bool] | None = None
    """For diagnosis: whether an answer is what skipping occurrences of the target would give."""
    rule: Rule | None = None
    """The user's rule whose truth this is."""


def _by_letter(rule: LetterRule) -> Task:
    inputs = ("word", "target", "new", *rule.settings)
    return Task(inputs, rule.truth, draw=rule.draw, edited=rule.edited, missed_some=rule.missed_some)


def _word_alone(word: str, *_unused: object) -> Row:
    return {"word": word}


def _sought_letter(word: str, chance: Random, alphabet: list[str], _repeated: bool) -> Row:
    """One of the word's, half of the time."""
    letters = letters_of(word)
    absent = [letter for letter in alphabet if letter not in letters]
    return {"word": word, "target": chance.choice(absent if absent and chance.random() < 0.5 else letters)}


def _placed_letter(word: str, chance: Random, *_unused: object) -> Row:
    return {"word": word, "target": chance.choice(letters_of(word)), "start": chance.choice("01")}


def _three_edits(row: Inputs) -> str:
    kept = [letter for letter in letters_of(row["word"]) if letter != row["deleted"]]
    grown = [one for letter in kept for one in ([letter, row["inserted"]] if letter == row["anchor"] else [letter])]
    return "".join(row["replacement"] if letter == row["replaced"] else letter for letter in grown)


_TEXT_EDIT = ("sentence", "item", "other", "matching")
TASKS = {
    "deletion": _by_letter(LetterRule(lambda letter, target, new: [] if letter == target else [letter])),
    "insertion": _by_letter(
        LetterRule(lambda letter, target, new: [letter, new] if letter == target else [letter], any_letter)
    ),
    "substitution": _by_letter(
        LetterRule(lambda letter, target, new: [new if letter == target else letter], other_letter)
    ),
    "swap": _by_letter(
        LetterRule(
            lambda letter, target, new: [new if letter == target else target if letter == new else letter],
            letter_of_the_word,
        )
    ),
    "count": _by_letter(LetterCount(lambda letter, target, new: [letter] if letter == target else [])),
    **{name: _by_letter(truth) for name, truth in MORE_TRUTHS.items()},
    "reverse": Task(("word",), lambda row: "".join(reversed(letters_of(row["word"]))), draw=_word_alone),
    "spell": Task(("word",), lambda row: " ".join(letters_of(row["word"])), draw=_word_alone),
    "spell_inverse": Task(
        ("spelling",),
        lambda row: "".join(row["spelling"].split()),
        draw=lambda word, *_: {"spelling": " ".join(letters_of(word))},
    ),
    "contains_char": Task(
        ("word", "target"), lambda row: "Yes" if row["target"] in letters_of(row["word"]) else "No", draw=_sought_letter
    ),
    # Where a sentence's words end is its benchmark's choice. CUTE scores these tasks in lower case.
    "contains_word": Task(("sentence", "item"), scorer=_same_in_any_case),
    "orth": Task(("word", "first", "second")),
    "sem": Task(("word", "first", "second")),
    "del_word": Task(("sentence", "item"), scorer=_same_in_any_case),
    "ins_word": Task(("sentence", "item", "other"), scorer=_same_in_any_case),
    "sub_word": Task(("sentence", "item", "other"), scorer=_same_in_any_case),
    "swap_word": Task(("sentence", "item", "other"), scorer=_same_in_any_case),
    "del_text": Task(("sentence", "item", "matching"), lambda row: edited_text(row, lambda found, other: "")),
    "ins_text": Task(_TEXT_EDIT, lambda row: edited_text(row, lambda found, other: found + other)),
    "sub_text": Task(_TEXT_EDIT, lambda row: edited_text(row, lambda found, other: other)),
    "count_text": Task(("sentence", "item", "matching"), count_in_text),
    "mixed_char": Task(("word", "deleted", "anchor", "inserted", "replaced", "replacement"), _three_edits),
    "reverse_each": Task(("sentence",), each_word_backwards),
    "reverse_words": Task(("sentence",), words_backwards),
    "nth_letter": Task(("sentence", "place"), nth_letters),
    "first_place": Task(("word", "target", "start"), lambda row: places_of_target(row)[0], draw=_placed_letter),
    "last_place": Task(("word", "target", "start"), lambda row: places_of_target(row)[-1], draw=_placed_letter),
    "distinct": Task(("word",), lambda row: str(len(set(letters_alone(row["word"])))), draw=_word_alone),
    QUESTION: Task(("question",)),
    **{name: Task(("question",), scorer=_same_number) for name in CHARBENCH},
}
ALL_TASKS = "all"
PAPER_TASKS = ("deletion", "insertion", "substitution")


def truth_of(rule: Rule) -> Callable[[Edit], Edit]:
    """Decorates the function that says what one letter becomes under `rule`, given the target and the new letter.

    It gets any settings by name, as text. A generated row takes each from one of the rule's examples.
    It makes the rule's rows and scores them. No program can reach it.
    """

    def define(edit: Edit) -> Edit:
        def letters(letter: str, target: str, new: str, **settings: str) -> list[str]:
            try:
                return letters_of(edit(letter, target, new, **settings))
            except Exception as error:
                raise ToCADError(
                    f"the truth of {rule} gave no text for {letter!r} ({describe_with_type(error)})"
                ) from error

        for example in rule.examples:
            for letter, shown in rule.results_of(example):
                if (true := letters(letter, example.target, example.new, **example.settings)) != shown:
                    becomes = f"{letter!r} becomes {''.join(shown)!r}, but by its truth {''.join(true)!r}"
                    raise ToCADError(f"in the example {example.word!r} of {rule}, {becomes}")
        settings = {name: [example.settings[name] for example in rule.examples] for name in rule.settings}
        by_letter = (LetterCount if rule.counts else LetterRule)(
            letters, other_letter if "new" in rule.inputs else None, settings
        )
        TASKS[str(rule)] = replace(_by_letter(by_letter), rule=rule)
        return edit

    if not isinstance(rule, Rule) or rule in BUILT_IN_TASKS:
        raise ToCADError(f"truth_of takes a tocad.Rule of your own, not {rule!r}")
    return define


def task_named(name: str) -> str:
    task = name.strip().lower()
    task = CUTE_NAMES.get(task, task)
    if task not in BUILT_IN_TASKS and is_rule(task):
        rule = name if isinstance(name, Rule) else WORDINGS[task]
        if task not in TASKS or not (TASKS[task].rule is rule is WORDINGS[task]):
            raise ToCADError(f"the rule {task} has no truth, or was defined again: give it one with @tocad.truth_of")
    if task not in TASKS:
        raise ToCADError(f"unknown task {name!r:.40}: choose from {', '.join(TASKS)}")
    return task


def task_of(row: Mapping[str, Any]) -> Task:
    """A table of questions may sort them under task names of its own."""
    if becomes := row.get("becomes"):  # a record of a user's rule, which may not be at hand
        table = dict(zip(letters_of(row["word"]), map(letters_of, becomes), strict=True))
        kind = LetterRule if row["expected"] == nfc("".join(becomes)) else LetterCount
        return _by_letter(kind(lambda letter, _target, _new: table[letter]))
    return TASKS.get(worded_as(row["task"], row), TASKS[QUESTION])


def kind_of(row: Mapping[str, Any]) -> Kind:
    """The kind of a row's answer. For a free question, its true answer tells."""
    if (task := worded_as(row["task"], row)) in WORDINGS and task != QUESTION:
        return WORDINGS[task].kind
    answer = row["answer"]
    if answer in VERDICTS.values():
        return "verdict"
    if "question" in row and re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9])?", answer):
        return "number"
    return "text" if " " in answer else "word"


def inputs_of(row: Mapping[str, Any]) -> Row:
    """What a program is given: never the answer."""
    return {name: row[name] for name in ("task", *task_of(row).inputs)}


def to_stand_alone(row: Row) -> dict[str, Any]:
    """What a record of a user's rule also keeps, so that it can be reported without the rule."""
    task = task_of(row)
    if not (task.rule and task.edited):
        return {}
    becomes = ["".join(task.edited(row | {"word": letter})) for letter in letters_of(row["word"])]
    return {"question": task.rule.question.format_map(row), "becomes": becomes}


def row_id(row: Mapping[str, Any]) -> str:
    """A row is known by what it asks, wherever it stands."""
    return digest(inputs_of(row))


def subject_of(row: Mapping[str, Any]) -> str:
    """The word, sentence or question that a row is about."""
    return str(row[task_of(row).inputs[0]])


def solved_row(task: str, inputs: Mapping[str, object]) -> Row:
    """A checked row with its true answer, or with the given one if the task has no rule."""
    row = {"task": (task := task_named(task))}
    for name in TASKS[task].inputs:
        used = name in WORDINGS[task].inputs
        if not used and inputs.get(name):
            raise ToCADError(f"{task} takes no {name} letter, but got {inputs[name]!r:.40}")
        row[name] = checked_input(name, inputs.get(name, "")) if used else ""
    if truth := TASKS[task].truth:
        return row | {"answer": nfc(truth(row))}
    return row | {"answer": checked_input("answer", inputs.get("answer") or inputs.get("label"))}


def draw_row(word: str, task: str, seed: int, alphabet: list[str], *, repeated: bool = False) -> Row:
    if (draw := TASKS[task].draw) is None:
        raise ToCADError(f"{task} rows cannot be made from words: give them with --data, such as --data cute")
    drawn = draw(word, Random(f"{seed} {task} {word}"), alphabet, repeated)
    return solved_row(task, {name: drawn[name] for name in WORDINGS[task].inputs})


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
