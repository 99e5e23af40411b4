"""Stage 2's lines, and the check on them. It compares the model's replies with each other alone."""

from collections.abc import Callable

Letters = list[str]
Edits = list[tuple[str, Letters]]


def edits_hold(edits: Edits, letters: Letters, ask: Callable[[Letters], Edits], *, keeps_others: bool = True) -> bool:
    """The lines repeat the letters, and those that the rule picked out come out alike when they are asked again."""
    results = dict(edits)
    if not is_complete(edits, letters) or any(results[letter] != items for letter, items in edits):
        return False
    picked = [(letter, items) for letter, items in results.items() if items != ([letter] if keeps_others else [])]
    return bool(picked) and ask([letter for letter, _ in picked]) == picked


def results_in(edits: Edits) -> Letters:
    return [item for _, items in edits for item in items]


def is_complete(edits: Edits | None, letters: Letters) -> bool:
    """Whether there is a line for each letter, in order."""
    return edits is not None and [letter for letter, _ in edits] == letters


def halves_of(letters: Letters) -> tuple[Letters, Letters]:
    middle = (len(letters) + 1) // 2
    return letters[:middle], letters[middle:]
