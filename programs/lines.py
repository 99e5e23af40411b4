"""The lists that the model writes: letters, and stage 2's lines."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

from tocad.programs.running.each import each
from tocad.text import is_letter

T = TypeVar("T")
Letters = list[str]
Edits = list[tuple[str, Letters]]


def results_in(edits: Edits) -> Letters:
    return [item for _, items in edits for item in items]


def is_complete(edits: Edits | None, letters: Letters) -> bool:
    """Whether there is a line for each letter, in order."""
    return edits is not None and [letter for letter, _ in edits] == letters


def longest_run(letters: Letters) -> int:
    """The most times that one item comes in a row."""
    return max((len(list(run)) for _, run in groupby(letters)), default=0)


def flattened(lists: list[list[T] | None]) -> list[T] | None:
    """None if any list is, since a reply was unreadable."""
    return None if None in lists else [item for items in lists for item in items or ()]


def letters_of_all(pieces: Sequence[str], spell: Callable[[str], Letters | None]) -> Letters | None:
    """The pieces are the model's. One that is a single letter needs no spelling."""
    longer = [piece for piece in pieces if not is_letter(piece)]
    spelt = dict(zip(longer, each(spell, longer), strict=True))
    return flattened([spelt.get(piece, [piece]) for piece in pieces])


def groups_of(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def halves_of(letters: Letters) -> tuple[Letters, Letters]:
    middle = (len(letters) + 1) // 2
    return letters[:middle], letters[middle:]
