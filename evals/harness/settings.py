"""What a run is of: its rows and its model, and the settings that its folder records."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import datasets

from tocad import __version__
from tocad.data.load import Data, is_generated, load_sample
from tocad.data.tasks import Row
from tocad.evals.harness.entries import Entry
from tocad.evals.harness.store import Record
from tocad.files import digest
from tocad.models.describe import model_record, price_of


@dataclass(frozen=True)
class Selection:
    """The rows to score, and where they came from."""

    rows: datasets.Dataset
    source: str
    available: int
    words: str
    in_first_release: "Callable[[], Selection] | None" = None
    """For generated rows: those that release 0.1 would have chosen."""

    @cached_property
    def as_list(self) -> list[Row]:
        return list(self.rows.to_list())

    @property
    def per_task(self) -> dict[str, int]:
        return dict(Counter(row["task"] for row in self.as_list))


def select_rows(
    data: Data,
    *,
    limit: int | None,
    seed: int,
    tasks: Sequence[str] | None = None,
    words: str = "frequent",
    split: str = "test",
    columns: Mapping[str, str] | None = None,
) -> Selection:
    options: dict[str, Any] = {"tasks": tasks, "words": words, "split": split, "seed": seed, "columns": columns}
    rows, available = load_sample(data, limit, **options)
    source = "the given rows"
    if isinstance(data, str | os.PathLike | None):
        source = str(data or f"{words} words, {split} split")

    def in_first_release() -> Selection:
        return Selection(load_sample(data, limit, **options, first_release=True)[0], source, available, words)

    return Selection(rows, source, available, words, in_first_release if is_generated(data) else None)


def run_settings(entries: Sequence[Entry], selection: Selection, lm: Any, seed: int) -> Record:
    per_task = selection.per_task
    return {
        "kind": entries[0].kind,
        "model": model_record(lm),
        "seed": seed,
        "rows": {"per_task": per_task, "fingerprint": digest(selection.as_list)},
        "programs": {entry.name: entry.settings(list(per_task)) for entry in entries},
        "code": {entry.name: entry.code() for entry in entries},
        "data": {"source": selection.source, "available": selection.available, "words": selection.words},
        "price": price_of(lm),
        "versions": {"tocad": __version__} | {name: version(name) for name in ("dspy", "transformers", "torch")},
    }
