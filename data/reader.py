"""Users' data files and CUTE's, as checked rows."""

import string
from collections.abc import Sequence
from pathlib import Path

from tocad.data.records import Record, at_line, read_records
from tocad.data.tasks import PAPER_TASKS, TASKS, Row, draw_row, make_row
from tocad.errors import ToCADError
from tocad.text import checked_word, nfc

_ANSWER_COLUMNS = ("answer", "label")


def read_rows(path: Path, tasks: Sequence[str] | None, seed: int) -> list[Row]:
    """All the rows of `tasks`. With None: a file's own tasks, or the paper's where it names none."""
    if path.is_dir():
        return [row for task in tasks or PAPER_TASKS for row in read_rows(_cute_file_in(path, task), [task], seed)]
    records = list(read_records(path))
    if not records:
        raise ToCADError(f"{path} has no rows")
    if "input1" in records[0][1]:
        records = _from_cute(path, records)
    if not any(cells.keys() & {"task", "target", "new", *_ANSWER_COLUMNS} for _, cells in records):
        return _drawn_rows(path, records, tasks or PAPER_TASKS, seed)
    rows = [_checked_row(path, record) for record in records]
    if absent := set(tasks or ()) - {row["task"] for row in rows}:
        raise ToCADError(f"{path} has no {min(absent)} rows")
    return [row for row in rows if not tasks or row["task"] in tasks]


def _checked_row(path: Path, record: Record) -> Row:
    line, cells = record
    try:
        if absent := [name for name in ("word", "task", "target") if name not in cells]:
            raise ToCADError(f"no {absent[0]!r} column: a row needs word, task, target and, for most tasks, new")
        row = make_row(cells["word"], cells["task"], cells["target"], cells.get("new", ""))
    except ToCADError as error:
        raise at_line(path, line, error) from None
    for given in (cells.get(name) for name in _ANSWER_COLUMNS):
        if given and nfc(given) != row["answer"]:
            raise at_line(
                path, line, f"the answer {given!r:.120} disagrees with the rule, which gives {row['answer']!r}"
            )
    return row


def _drawn_rows(path: Path, records: list[Record], tasks: Sequence[str], seed: int) -> list[Row]:
    words = []
    for line, cells in records:
        try:
            words.append(checked_word(cells.get("word", "")))
        except ToCADError as error:
            raise at_line(path, line, error) from None
    return [draw_row(word, task, seed, string.ascii_lowercase) for task in tasks for word in words]


def _cute_file_in(folder: Path, task: str) -> Path:
    name = f"{TASKS[task].cute_file or task}.tsv"
    if found := [file for file in folder.iterdir() if file.name.lower() == name]:
        return found[0]
    raise ToCADError(f"{folder} has no {name}: give a file, or a folder of CUTE's files")


def _from_cute(path: Path, records: list[Record]) -> list[Record]:
    """CUTE's files share one header, so the name tells the task, or failing that the labels."""
    width = sum(name.startswith("input") for name in records[0][1])
    fitting = [name for name, task in TASKS.items() if task.cute_file and len(task.cute_columns) == width]

    def renamed(task: str, some: list[Record]) -> list[Record]:
        names = {f"input{place}": name for place, name in enumerate(TASKS[task].cute_columns, 1)}
        return [(line, {names.get(k, k): v for k, v in cells.items()} | {"task": task}) for line, cells in some]

    def agreeing(task: str) -> int:
        count = 0
        for record in renamed(task, records[:50]):
            try:
                count += _checked_row(path, record)["answer"] == record[1].get("label")
            except ToCADError:
                continue
        return count

    named = [task for task in fitting if str(TASKS[task].cute_file) in path.name.lower()]
    scores = {task: agreeing(task) for task in fitting}
    best = named or [task for task in fitting if scores[task] == max(scores.values()) > 0]
    if len(best) != 1:
        known = ", ".join(task.cute_file for task in TASKS.values() if task.cute_file)
        raise ToCADError(f"{path} has CUTE's header, but neither its name nor its labels tell one of {known}")
    return renamed(best[0], records)
