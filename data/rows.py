"""From records of text, whatever their source, to checked rows with true answers."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tocad.data.tasks import TASKS, Row, solved_row, task_named
from tocad.errors import ToCADError
from tocad.signatures.other_tasks import QUESTION
from tocad.signatures.tasks import BUILT_IN_TASKS, WORDINGS
from tocad.text import checked_word

Record = tuple[str, dict[str, str]]
"""Its place, such as "line 3", and the cells under our column names."""
_ANSWER_COLUMNS = ("answer", "label")
_ROW_COLUMNS = {"task", "target", "new", "question", *_ANSWER_COLUMNS}


@contextmanager
def at(source: object, where: str) -> Iterator[None]:
    """Makes an error say where it is."""
    try:
        yield
    except ToCADError as error:
        raise ToCADError(f"{source}, {where}: {error}") from None


def is_bare_word(record: Record) -> bool:
    return _ROW_COLUMNS.isdisjoint(record[1])


def checked_words(source: object, records: Iterable[Record]) -> list[str]:
    words = []
    for record in records:
        try:  # not `at`, which would take most of the time on a long list
            if not is_bare_word(record):
                raise ToCADError("this row has a task's columns, but the first has only a word")
            words.append(checked_word(record[1].get("word", "")))
        except ToCADError as error:
            raise ToCADError(f"{source}, {record[0]}: {error}") from None
    return words


def checked_rows(source: object, records: Iterable[Record], tasks: Sequence[str] | None) -> list[Row]:
    """All the rows of `tasks`, or of the records' own."""
    rows = []
    for where, cells in records:
        with at(source, where):
            rows.append(checked_row(cells))
    return of_tasks(source, rows, tasks)


def of_tasks(source: object, rows: list[Row], tasks: Sequence[str] | None) -> list[Row]:
    if absent := set(tasks or ()) - {row["task"] for row in rows}:
        raise ToCADError(f"{source} has no {min(absent)} rows")
    return [row for row in rows if not tasks or row["task"] in tasks]


def _is_our_task(name: str, cells: dict[str, str]) -> bool:
    """Otherwise the name only sorts a table's questions."""
    return name in BUILT_IN_TASKS or (name in TASKS and bool(cells.get("word")))


def checked_row(cells: dict[str, str]) -> Row:
    asks = cells.get("question") or ("question" in cells and "word" not in cells)
    if asks and not _is_our_task(name := cells.get("task", "").strip().lower(), cells):
        return solved_row(QUESTION, cells) | {"task": name or QUESTION}
    if "task" not in cells:
        raise ToCADError("no 'task' column: a row needs word, task, target and often new; or question and answer")
    task = task_named(cells["task"])
    if absent := [name for name in WORDINGS[task].inputs if name not in cells]:
        raise ToCADError(f"no {absent[0]!r} column, which {task} needs")
    row = solved_row(task, cells)
    for given in (cells.get(name) for name in _ANSWER_COLUMNS):
        if given and not TASKS[task].scorer(given, row["answer"]):
            raise ToCADError(f"the answer {given!r:.120} disagrees with the rule, which gives {row['answer']!r}")
    return row
