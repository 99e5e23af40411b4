"""The rows that a run scores, and where they came from."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tocad.data.load import Data, load_sample
from tocad.data.tasks import Row


@dataclass(frozen=True)
class Selection:
    rows: list[Row]
    source: str
    available: int
    words: str
    answers: Mapping[str, str]
    """By each row's id, also for those beyond the sample."""
    skip: int = 0

    @cached_property
    def per_task(self) -> dict[str, int]:
        return dict(Counter(row["task"] for row in self.rows))


def select_rows(
    data: Data,
    *,
    limit: int | None,
    seed: int,
    skip: int = 0,
    tasks: Sequence[str] | None = None,
    words: str = "frequent",
    split: str = "test",
    columns: Mapping[str, str] | None = None,
) -> Selection:
    rows, available, answers = load_sample(
        data, limit, tasks=tasks, words=words, split=split, seed=seed, skip=skip, columns=columns
    )
    source = "the given rows"
    if isinstance(data, str | os.PathLike | None):
        source = f"{data or f'{words} words'}" + ("" if data and split == "test" else f", {split} split")
    return Selection(rows, source, available, words, answers, skip)
