"""Datasets: generated from a seed, or read from CUTE, a file or the user's own rows; then sampled."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import datasets

from tocad.data.benchmarks import cute
from tocad.data.files.records import read_records
from tocad.data.rows import Record, checked_rows
from tocad.data.tasks import PAPER_TASKS, TASKS, Row, draw_row, task_named
from tocad.data.words import SEEDED_SOURCES, SPLIT_SIZES, alphabet_of, split_words
from tocad.errors import ToCADError
from tocad.files import digest

Data = str | os.PathLike[str] | Iterable[Any] | None


def load_dataset(
    data: Data = None,
    *,
    tasks: Sequence[str] | None = None,
    words: str = "frequent",
    seed: int = 0,
    limit: int | None = None,
) -> datasets.DatasetDict:
    """Rows of `word, task, target, new, answer`, all text.

    With no `data`, the splits `train`, `dev` and `test` are generated offline from `words` and `seed`.
    `data="cute"`, or a path, gives a `test` split alone. `limit` takes that many random rows per task
    from each split: the ones that `tocad run --limit` scores.
    """
    names = SPLIT_SIZES if _is_generated(data) else ["test"]
    splits = {name: load_split(data, tasks=tasks, words=words, split=name, seed=seed) for name in names}
    return datasets.DatasetDict({k: rows if limit is None else sample(rows, limit, seed) for k, rows in splits.items()})


def load_split(
    data: Data = None,
    *,
    tasks: Sequence[str] | None = None,
    words: str = "frequent",
    split: str = "test",
    seed: int = 0,
) -> datasets.Dataset:
    tasks = list(dict.fromkeys(map(task_named, [tasks] if isinstance(tasks, str) else tasks))) if tasks else None
    if _is_generated(data):
        return as_dataset(_generated(tuple(tasks or PAPER_TASKS), words, split, seed))
    if words != "frequent" or split != "test":
        raise ToCADError("--words and --split choose among generated words, so they cannot go with --data")
    if not isinstance(data, str | os.PathLike):
        return as_dataset(checked_rows("the data", list(_given_records(data)), tasks, seed, unit="row"))
    path = Path(data).expanduser()
    if str(data).lower() == "cute":
        files = {task: cute.downloaded_file(task) for task in tasks or PAPER_TASKS}
    elif path.is_dir():
        files = {task: cute.file_in(path, task) for task in tasks or PAPER_TASKS}
    else:
        return as_dataset(_file_rows(path, tasks, seed))
    return as_dataset([row for task, file in files.items() for row in _file_rows(file, [task], seed)])


def sample(rows: datasets.Dataset, limit: int | None, seed: int) -> datasets.Dataset:
    """Up to `limit` random rows per task.

    The order depends on a row's first input alone, which is its word. So tasks get the same words and
    share their atomize calls, and a larger sample contains a smaller one.
    """
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise ToCADError(f"limit must be a whole number from 1 up, or None, not {limit!r}")
    columns = rows.to_dict()
    by_task: dict[str, list[tuple[str, int]]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for index, task in enumerate(columns["task"]):
        word = columns[TASKS[task].inputs[0]][index]
        seen[task, word] += 1
        by_task.setdefault(task, []).append((digest([seed, word, seen[task, word]]), index))
    chosen = [index for ranked in by_task.values() for _, index in sorted(ranked)[:limit]]
    return rows.select(chosen)


def as_dataset(rows: Sequence[Row]) -> datasets.Dataset:
    """Where tasks have different inputs, a row's unused columns are empty."""
    columns = dict.fromkeys([*(["word"] if "word" in rows[0] else []), *(name for row in rows for name in row)])
    return datasets.Dataset.from_dict({name: [row.get(name, "") for row in rows] for name in columns})


def _is_generated(data: Data) -> bool:
    return data is None or (isinstance(data, str) and not data)


@lru_cache(maxsize=32)
def _generated(tasks: tuple[str, ...], words: str, split: str, seed: int) -> list[Row]:
    source = words.strip().lower()
    source = "frequent" if source == "en" else source
    chosen = split_words(source, seed if source in SEEDED_SOURCES else 0)
    alphabet, repeated = alphabet_of(source, chosen["test"]), source == "repeated"
    return [draw_row(word, task, seed, alphabet, repeated=repeated) for task in tasks for word in chosen[split]]


def _file_rows(path: Path, tasks: Sequence[str] | None, seed: int) -> list[Row]:
    return checked_rows(path, cute.with_our_columns(path, list(read_records(path))), tasks, seed)


def _given_records(data: Any) -> Iterator[Record]:
    """From a `Dataset`, or a list of dicts, `dspy.Example`s or words."""
    if isinstance(data, datasets.DatasetDict):
        if "test" not in data:
            raise ToCADError(f"the data has no test split: choose one of {', '.join(data)}, as in data[NAME]")
        data = data["test"]
    if isinstance(data, Mapping) or not isinstance(data, Iterable) or hasattr(data, "columns"):
        raise ToCADError(f"data must be a datasets.Dataset, a list of dicts or a path, not a {type(data).__name__}")
    for number, row in enumerate(data):
        if isinstance(row, str):
            row = {"word": row}
        if not hasattr(row, "items"):
            raise ToCADError(f"the data, row {number}: expected a dict, not {row!r:.40}")
        cells = {str(name).strip().lower(): "" if value is None else value for name, value in row.items()}
        if not isinstance(cells.get("word", ""), str):  # 7 may once have been "007"
            raise ToCADError(f"the data, row {number}: the word must be text, not {cells['word']!r:.40}")
        yield number, {name: str(value) for name, value in cells.items()}
