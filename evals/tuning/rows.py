"""The rows that an optimizer may see. No word or sentence is in both train and dev, or in either and in the test."""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tocad.data.load import Data, as_dataset, is_generated, load_sample, own_splits
from tocad.data.made_up import MADE_UP_TASKS, made_up_rows
from tocad.data.sampling import sample
from tocad.data.splits import key_of, keys_of, part_of
from tocad.data.tasks import Row, subject_of
from tocad.data.words import split_words
from tocad.errors import ToCADError

_MOST_TRAIN_ROWS = 1000  # per task


class TuningRows(NamedTuple):
    train: list[Row]
    dev: list[Row]
    seen: list[str]
    """Their keys, if they came from the very rows that `tocad run` would otherwise score."""


def tuning_rows(
    data: Data, dev_limit: int, *, tasks: Sequence[str] | None, words: str, columns: Mapping[str, str] | None, seed: int
) -> TuningRows:
    made_up = [task for task in tasks or () if task in MADE_UP_TASKS and is_generated(data)]
    tasks = tasks and [task for task in tasks if task not in made_up]
    source: dict[str, Any] = {"tasks": tasks, "words": words, "columns": columns, "seed": seed}

    def load(split: str) -> list[Row]:
        rows = [row for task in made_up for row in made_up_rows(task, split_words(words.lower(), seed)[split], seed)]
        if source["tasks"] or not made_up:
            rows += load_sample(data, None, split=split, **source)[0]
        return rows

    def only(rows: list[Row], wanted: Callable[[str], bool]) -> list[Row]:
        return [row for row in rows if wanted(subject_of(row))]

    splits = {"train", "dev"} if is_generated(data) else own_splits(data)
    train = load("train")
    if splits and splits.isdisjoint({"dev", "validation"}):
        dev = only(train, lambda subject: part_of(subject) == "dev")
    else:
        dev = load("dev")
    tested = keys_of(load("test")) if "test" in splits else set()
    dev = only(dev, lambda subject: key_of(subject) not in tested)
    taken = tested | keys_of(dev)
    train = only(train, lambda subject: key_of(subject) not in taken)
    if not train or {row["task"] for row in train} != {row["task"] for row in dev}:
        raise ToCADError(f"{data} has too few rows of some task to keep train, dev and test apart")
    train, dev = (
        sample(as_dataset(rows), limit, seed).to_list() for rows, limit in ((train, _MOST_TRAIN_ROWS), (dev, dev_limit))
    )
    random.Random(seed).shuffle(train)
    return TuningRows(train, dev, [] if splits else sorted(keys_of([*train, *dev])))
