"""From records of text, whatever their source, to checked rows with true answers."""

import string
from collections.abc import Sequence

from tocad.data.tasks import PAPER_TASKS, TASKS, Row, draw_row, solved_row, task_named
from tocad.errors import ToCADError
from tocad.signatures.tasks import WORDINGS
from tocad.text import checked_word

Record = tuple[int, dict[str, str]]
"""A line or row number, and the cells under their lower-case column names."""
_ANSWER_COLUMNS = ("answer", "label")


def checked_rows(
    source: object, records: Sequence[Record], tasks: Sequence[str] | None, seed: int, *, unit: str = "line"
) -> list[Row]:
    """All the rows of `tasks`. With None: the records' own tasks, or the paper's where they name none."""
    if not records:
        raise ToCADError(f"{source} has no rows")
    words_only = not any(cells.keys() & {"task", "target", "new", *_ANSWER_COLUMNS} for _, cells in records)
    words, rows = [], []
    for number, cells in records:
        try:
            if words_only:
                words.append(checked_word(cells.get("word", "")))
            else:
                rows.append(checked_row(cells))
        except ToCADError as error:
            raise ToCADError(f"{source}, {unit} {number}: {error}") from None
    if words_only:
        alphabet = list(string.ascii_lowercase)
        return [draw_row(word, task, seed, alphabet) for task in tasks or PAPER_TASKS for word in words]
    if absent := set(tasks or ()) - {row["task"] for row in rows}:
        raise ToCADError(f"{source} has no {min(absent)} rows")
    return [row for row in rows if not tasks or row["task"] in tasks]


def checked_row(cells: dict[str, str]) -> Row:
    if "task" not in cells:
        raise ToCADError("no 'task' column: a row needs word, task, target and, for most tasks, new")
    task = task_named(cells["task"])
    if absent := [name for name in WORDINGS[task].inputs if name not in cells]:
        raise ToCADError(f"no {absent[0]!r} column, which {task} needs")
    row = solved_row(task, cells)
    for given in (cells.get(name) for name in _ANSWER_COLUMNS):
        if given and not TASKS[task].scorer(given, row["answer"]):
            raise ToCADError(f"the answer {given!r:.120} disagrees with the rule, which gives {row['answer']!r}")
    return row
