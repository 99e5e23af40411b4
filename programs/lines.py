"""The lists that the model writes: letters, and stage 2's lines."""

Letters = list[str]
Edits = list[tuple[str, Letters]]


def results_in(edits: Edits) -> Letters:
    return [item for _, items in edits for item in items]


def is_complete(edits: Edits | None, letters: Letters) -> bool:
    """Whether there is a line for each letter, in order."""
    return edits is not None and [letter for letter, _ in edits] == letters


def halves_of(letters: Letters) -> tuple[Letters, Letters]:
    middle = (len(letters) + 1) // 2
    return letters[:middle], letters[middle:]
