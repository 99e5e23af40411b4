"""EXECUTE's `extra_tasks`, on the parts and readings of a character. Its other files are read as CUTE's."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tocad.data.rows import Record, at
from tocad.errors import ToCADError
from tocad.signatures.table import CHARACTER_QUESTIONS


def is_extra_task(path: Path) -> bool:
    return path.stem.lower() in CHARACTER_QUESTIONS


def as_questions(path: Path, records: Iterable[Record]) -> Iterator[Record]:
    task = path.stem.lower()
    for where, cells in records:
        with at(path, where):
            try:
                question = CHARACTER_QUESTIONS[task].format_map({name: text for name, text in cells.items() if text})
            except KeyError as error:
                raise ToCADError(f"{error.args[0]} is missing") from None
        yield where, {"task": task, "question": question, "answer": cells.get("label", "")}
