"""Rows to tune on, for tasks whose test rows come only from data. Their sentences are random words."""

import string
from collections.abc import Callable
from random import Random

from tocad.data.letters import letters_of
from tocad.data.tasks import Row, solved_row
from tocad.signatures.table import TEXT_TASKS
from tocad.text import ANY_CASE, SAME_CASE

_WORD_EDITS: dict[str, Callable[[str, str], dict[str, list[str]]]] = {
    "del_word": lambda item, other: {item: []},
    "ins_word": lambda item, other: {item: [item, other]},
    "sub_word": lambda item, other: {item: [other]},
    "swap_word": lambda item, other: {item: [other], other: [item]},
}
MADE_UP_TASKS = (*_WORD_EDITS, "contains_word", *TEXT_TASKS.values(), "mixed_char")


def made_up_rows(task: str, words: list[str], seed: int) -> list[Row]:
    """One for each word."""
    return [_row(task, word, words, Random(f"{seed} {task} {word}")) for word in words]


def _row(task: str, word: str, words: list[str], chance: Random) -> Row:
    letters = letters_of(word)
    if task == "mixed_char":
        targets = {name: chance.choice(letters) for name in ("deleted", "anchor", "replaced")}
        news = {name: chance.choice(string.ascii_lowercase) for name in ("inserted", "replacement")}
        return solved_row(task, {"word": word, **targets, **news})
    absent, *others = [other for other in chance.sample(words, chance.randint(5, 9)) if other != word]
    if task in TEXT_TASKS.values():
        start = chance.randrange(len(letters))
        item, other = "".join(letters[start : start + chance.randint(1, 2)]), chance.choice(string.ascii_lowercase)
        inputs = {"sentence": f"{word} {others[0].capitalize()}", "matching": chance.choice([SAME_CASE, ANY_CASE])}
        return solved_row(task, inputs | {"item": item, "other": other})
    sentence = chance.sample([word, *others], len(others) + 1)
    if task == "contains_word":
        item = chance.choice([word, absent])
        inputs = {"item": item, "answer": "Yes" if item == word else "No"}
    else:
        other = others[0] if task == "swap_word" else absent
        results = _WORD_EDITS[task](word, other)
        edited = [result for one in sentence for result in results.get(one, [one])]
        inputs = {"item": word, "other": other, "answer": " ".join(edited) + "."}
    return solved_row(task, inputs | {"sentence": " ".join(sentence) + "."})
