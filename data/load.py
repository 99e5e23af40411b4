"""Datasets: generated from a seed, or read from CUTE, a file or the user's own rows; then sampled."""

import os
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import datasets
import pandas

from tocad.data.benchmarks import NAMES, PROSE, chardc, cute, execute, harder
from tocad.data.files import typed
from tocad.data.files.account import account_of, refuse_ignored_task
from tocad.data.files.columns import TOP_ROWS, Columns
from tocad.data.files.records import read_records
from tocad.data.rows import Record, checked_rows, checked_words, is_bare_word, of_tasks
from tocad.data.sampling import chosen_places, sample
from tocad.data.splits import HELD_OUT, part_of
from tocad.data.tasks import (
    ALL_TASKS,
    PAPER_TASKS,
    Row,
    absent_row,
    count_row,
    data_of,
    draw_row,
    row_id,
    subject_of,
    task_named,
)
from tocad.data.words import SEEDED_SOURCES, SPLIT_SIZES, alphabet_of, split_words
from tocad.errors import NoTruth, ToCADError
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS
from tocad.terminal import say

Data = str | os.PathLike[str] | Iterable[Any] | None
Words = list[str]
_IN_MEMORY = "the data"
_HUB_ID = re.compile(r"\w[\w.-]*/[\w.-]+")
_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".gz", ".parquet", ".arrow", ".xlsx")


def load_dataset(
    data: Data = None,
    *,
    tasks: Sequence[str] | None = None,
    words: str = "frequent",
    seed: int = 0,
    limit: int | None = None,
    columns: Mapping[str, str] | None = None,
) -> datasets.DatasetDict:
    """Rows of `word, task, target, new, answer`, all text, with the `question` that puts each in words.

    With no `data`, the splits `train`, `dev` and `test` are generated offline from `words` and `seed`.
    A benchmark's name, a path or a Hub id gives a `test` split alone; `columns={"word": "Term"}` maps its
    names. `limit` takes that many random rows per task from each split: those that `tocad run --limit` scores.
    """
    options: dict[str, Any] = {"tasks": tasks, "words": words, "seed": seed, "columns": columns}
    splits = {
        name: load_split(data, split=name, **options).to_list()
        if limit is None
        else load_sample(data, limit, split=name, **options)[0]
        for name in (SPLIT_SIZES if is_generated(data) else ["test"])
    }
    return datasets.DatasetDict({name: _with_questions(rows) for name, rows in splits.items()})


def load_split(
    data: Data = None, *, tasks: Sequence[str] | None = None, seed: int = 0, **source: Any
) -> datasets.Dataset:
    """All the rows, in their own order."""
    tasks = _task_names(tasks, data, source.get("words", "frequent"))
    rows, words = _read(data, tasks, seed, **source)
    return as_dataset(rows or _drawn(words, tasks, seed))


def load_sample(
    data: Data, limit: int | None, *, tasks: Sequence[str] | None = None, seed: int = 0, skip: int = 0, **source: Any
) -> tuple[list[Row], int, dict[str, str]]:
    """A `sample` of the distinct rows, how many there are, and their answers by id.

    Of a plain list of words, only the chosen ones are made into rows.
    """
    tasks = _task_names(tasks, data, source.get("words", "frequent"))
    rows, words = _read(data, tasks, seed, **source)
    given, by_id, words = len(rows) + len(words), _distinct(rows), list(dict.fromkeys(words))
    if copies := given - len(by_id) - len(words):
        say(f"{copies:,} of {given:,} rows repeat an earlier one. Each counts once, since a copy adds no evidence.")
    if rows:
        rows, available = sample(as_dataset(list(by_id.values())), limit, seed, skip).to_list(), len(by_id)
    else:
        rows = _drawn([words[place] for place in chosen_places(words, limit, seed, skip)], tasks, seed)
        by_id, available = _distinct(rows), len(words) * len(tasks or PAPER_TASKS)
    return rows, available, {its_id: row["answer"] for its_id, row in by_id.items()}


def as_dataset(rows: Sequence[Row]) -> datasets.Dataset:
    """Where tasks have different inputs, a row's unused columns are empty."""
    columns = dict.fromkeys([*(["word"] if "word" in rows[0] else []), *(name for row in rows for name in row)])
    return datasets.Dataset.from_dict({name: [row.get(name, "") for row in rows] for name in columns})


def own_splits(data: Data) -> set[str]:
    """A dataset's only split is no split."""
    dataset = _dataset_in(data)
    return set(map(str, dataset)) if isinstance(dataset, datasets.DatasetDict) and len(dataset) > 1 else set()


def is_generated(data: Data) -> bool:
    return data is None or (isinstance(data, str) and not data)


@lru_cache(maxsize=32)
def _generated(tasks: tuple[str, ...], words: str, split: str, seed: int, _truths: tuple[object, ...]) -> list[Row]:
    """A user's task may be defined again under its name, so the cache is told its truth too."""
    source = words.strip().lower()
    source = "frequent" if source == "en" else source
    chosen = split_words(source, seed if source in SEEDED_SOURCES else 0)
    alphabet, rows = alphabet_of(source, chosen["test"]), []
    for task in tasks:
        if task == "count" and source in ("frequent", "counts"):
            rows += [count_row(word, seed, alphabet) for word in split_words("counts", 0)[split]]
        elif source == "absent":
            rows += [absent_row(word, task, seed, alphabet) for word in chosen[split]]
        else:
            rows += _rows_of_task(task, chosen[split], seed, alphabet, source)
    return rows


def _truths_of(tasks: Iterable[str]) -> tuple[object, ...]:
    return tuple((repr(KNOWN_TASKS[task].parts()), (rule := data_of(task).by_letter) and rule.edit) for task in tasks)


def _rows_of_task(task: str, words: Words, seed: int, alphabet: list[str], source: str) -> list[Row]:
    """A few words may have a letter that the task is not defined for. If most do, it is no task for this script."""
    rows, reason = [], "nearly every word would stay as it is, so a model that only copies would be right"
    for word in words:
        try:
            rows.append(draw_row(word, task, seed, alphabet, repeated=source == "repeated", others=words))
        except NoTruth as error:
            reason = str(error)
    if len(rows) < len(words) / 2 or sum(row["answer"] == row.get("word") for row in rows) > 0.9 * len(rows):
        raise NoTruth(f"{task} cannot be scored on {source} words: {reason}")
    answer, times = Counter(row["answer"] for row in rows).most_common(1)[0]
    if times > 0.9 * len(rows) and task not in BUILT_IN_TASKS:
        say(f"warning: nearly every {task} row of {source} words has the answer {answer!r:.40}: give rows of your own")
    return rows


def _can_be_generated(task: str, words: str) -> bool:
    try:
        return bool(
            data_of(task).draw and (words == "absent" or _generated((task,), words, "dev", 0, _truths_of([task])))
        )
    except NoTruth:
        return False


def _with_questions(rows: list[Row]) -> datasets.Dataset:
    def worded(row: Row) -> Row:
        return row | {"question": row.get("question") or KNOWN_TASKS[row["task"]].asked(row)}

    return as_dataset(list(map(worded, rows)))


def _distinct(rows: list[Row]) -> dict[str, Row]:
    first: dict[str, Row] = {}
    for row in rows:
        if (answer := first.setdefault(row_id(row), row)["answer"]) != row["answer"]:
            raise ToCADError(
                f"{subject_of(row)!r:.80} stands twice, with the answers {answer!r:.40} and {row['answer']!r:.40}"
            )
    return first


def _task_names(tasks: Sequence[str] | None, data: Data, words: str) -> list[str] | None:
    """None leaves it to the data. "all" is every task that the data has, or that can be made from words."""
    names = [tasks] if isinstance(tasks, str) else list(tasks or ())
    if _harder_set(data) or _harder_files(data):
        names = [name.strip().lower() for name in names]
        return None if ALL_TASKS in names else list(dict.fromkeys(names)) or None
    if ALL_TASKS not in (name.strip().lower() for name in names):
        return list(dict.fromkeys(map(task_named, names))) or None
    if is_generated(data):
        return [name for name in BUILT_IN_TASKS if _can_be_generated(name, words)]
    if not isinstance(data, str | os.PathLike) or str(data).lower() == PROSE:
        return None
    if str(data).lower() in cute.NAMES:
        return cute.tasks_of(str(data).lower())
    path = Path(data).expanduser()
    return cute.tasks_in(path) if path.is_dir() and not _is_saved_dataset(path) else None


def _harder_set(data: Data) -> str | None:
    return data.lower() if isinstance(data, str) and data.lower() in harder.SETS else None


def _harder_files(data: Data) -> dict[str, Path]:
    is_a_path = isinstance(data, str | os.PathLike) and data and str(data).lower() not in NAMES
    return harder.files_in(Path(str(data)).expanduser()) if is_a_path else {}


def _is_saved_dataset(path: Path) -> bool:
    return any((path / name).is_file() for name in ("state.json", "dataset_dict.json"))


def _drawn(words: Words, tasks: Sequence[str] | None, seed: int) -> list[Row]:
    alphabet = list(string.ascii_lowercase)
    return [draw_row(word, task, seed, alphabet) for task in tasks or PAPER_TASKS for word in words]


def _read(
    data: Data,
    tasks: Sequence[str] | None,
    seed: int,
    *,
    words: str = "frequent",
    split: str = "test",
    columns: Mapping[str, str] | None = None,
) -> tuple[list[Row], Words]:
    """Its rows; or its words, if it is a plain list of them."""
    if is_generated(data):
        if columns:
            raise ToCADError("--columns names the columns of --data")
        tasks, split = tuple(tasks or PAPER_TASKS), "test" if split == HELD_OUT else split
        return _generated(tasks, words, split, seed, _truths_of(tasks)), []
    dataset = _dataset_in(data)
    source = data if isinstance(data, str | os.PathLike) else _IN_MEMORY
    if words != "frequent":
        raise ToCADError("--words chooses among generated words, so it cannot go with --data")
    if split != "test" and not (isinstance(dataset, datasets.DatasetDict) and (len(dataset) > 1 or split in dataset)):
        rows, bare = _read(data, tasks, seed, columns=columns)
        rows, bare = (
            [row for row in rows if part_of(subject_of(row)) == split],
            [one for one in bare if part_of(one) == split],
        )
        if not (rows or bare):
            raise ToCADError(f"{source} has too few rows for a {split} part")
        return rows, bare
    if name := _harder_set(data):
        return harder.rows_of(name, tasks), []
    if files := _harder_files(data):
        return harder.rows_in(source, files, tasks), []
    if dataset is not None:
        return _table(source, partial(typed.dataset_records, source, dataset, split), columns, tasks)
    if isinstance(data, pandas.DataFrame):
        return _table(source, partial(typed.frame_records, source, data), columns, tasks)
    if not isinstance(data, str | os.PathLike):
        if isinstance(data, Mapping) or not isinstance(data, Iterable) or hasattr(data, "columns"):
            raise ToCADError(
                f"data must be a datasets.Dataset, a DataFrame, a list of dicts or a path, not a {type(data).__name__}"
            )
        return _table(source, partial(typed.mapping_records, source, enumerate(data), unit="row"), columns, tasks)
    path, name = Path(data).expanduser(), str(data).lower()
    if name == PROSE:
        return _table(PROSE, partial(read_records, Path(__file__).with_name("prose.csv")), columns, tasks, quietly=True)
    if name in cute.NAMES:
        files = {task: cute.downloaded_file(task, name) for task in tasks or PAPER_TASKS}
    elif path.is_dir():
        files = {task: cute.file_in(path, task) for task in tasks or PAPER_TASKS}
    else:
        return _table(path, partial(read_records, path), columns, tasks)
    read = {
        task: _table(file, partial(read_records, file), columns, [task], quietly=name in cute.NAMES)
        for task, file in files.items()
    }
    return [row for task, (rows, its_words) in read.items() for row in rows or _drawn(its_words, [task], seed)], []


def _table(
    source: object,
    read: Callable[[Columns], Iterator[Record]],
    renamed: Mapping[str, str] | None,
    tasks: Sequence[str] | None,
    *,
    quietly: bool = False,
) -> tuple[list[Row], Words]:
    records = read(columns := Columns(renamed))
    if not (top := list(islice(records, TOP_ROWS))):
        raise ToCADError(f"{source} has no rows")
    refuse_ignored_task(source, top, columns)
    rows, words = _checked(source, top[0], chain(top, records), tasks)
    if source != _IN_MEMORY and not quietly:
        say(account_of(source, columns, rows, words))
    return rows, words


def _dataset_in(data: Data) -> Any:
    """The `Dataset` or `DatasetDict` that `data` is or names, if any."""
    if not isinstance(data, str | os.PathLike):
        return data if isinstance(data, datasets.Dataset | datasets.DatasetDict) else None
    path = Path(data).expanduser()
    if str(data).lower() not in NAMES and _is_saved_dataset(path):
        return typed.saved_dataset(path)
    # A mistyped path should fail as one, and not be sent to the Hub.
    could_be_a_path = path.parent.exists() or path.suffix.lower() in _FILE_ENDINGS
    return (
        typed.hub_dataset(data) if isinstance(data, str) and _HUB_ID.fullmatch(data) and not could_be_a_path else None
    )


def _has_settings(record: Record, tasks: Sequence[str] | None) -> bool:
    """Such as the `places` of a shift. For other tasks, a column of that name is just one of a word list's."""
    return any(name in record[1] for task in tasks or () for name in data_of(task).inputs if name != "word")


def _checked(
    source: object, first: Record, records: Iterator[Record], tasks: Sequence[str] | None
) -> tuple[list[Row], Words]:
    if "input1" in first[1] and execute.is_extra_task(Path(str(source))):
        return checked_rows(source, execute.as_questions(Path(str(source)), records), tasks), []
    if "input1" in first[1]:
        return of_tasks(source, cute.rows_of(Path(str(source)), list(records)), tasks), []
    if chardc.has_their_columns(first[1]):
        return checked_rows(source, chardc.with_our_columns(source, records), tasks), []
    if is_bare_word(first) and not _has_settings(first, tasks):
        return [], checked_words(source, records)
    return checked_rows(source, records, tasks), []
