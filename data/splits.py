"""Datasets: generated from a seed, or read from CUTE or a file; then sampled."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tocad.data.cute import cute_file
from tocad.data.reader import read_rows
from tocad.data.tasks import PAPER_TASKS, Row, draw_row, task_named
from tocad.data.words import SPLIT_SIZES, alphabet_of, split_words
from tocad.errors import ToCADError
from tocad.files import digest

if TYPE_CHECKING:
    import datasets


def load_dataset(
    data: str | Path | None = None, *, tasks: Sequence[str] | None = None, words: str = "frequent", seed: int = 0
) -> "datasets.DatasetDict":
    """Rows of `word, task, target, new, answer`, all text.

    With no `data`, the splits `train`, `dev` and `test` are generated offline from `words` and `seed`.
    `data="cute"`, or a path, gives a `test` split alone.
    """
    import datasets

    splits = ["test"] if data else SPLIT_SIZES
    rows = {split: load_rows(data, tasks=tasks, words=words, split=split, seed=seed) for split in splits}
    return datasets.DatasetDict({split: datasets.Dataset.from_list(rows[split]) for split in splits})


def load_rows(
    data: str | Path | None = None,
    *,
    tasks: Sequence[str] | None = None,
    words: str = "frequent",
    split: str = "test",
    seed: int = 0,
) -> list[Row]:
    tasks = list(dict.fromkeys(map(task_named, tasks))) if tasks else None
    if not data:
        source = words.strip().lower()
        source = "frequent" if source == "en" else source
        chosen = split_words(source, seed if source == "random" else 0)
        alphabet = alphabet_of(source, chosen["test"])
        return [
            draw_row(word, task, seed, alphabet, repeated=source == "repeated")
            for task in tasks or PAPER_TASKS
            for word in chosen[split]
        ]
    if words != "frequent" or split != "test":
        raise ToCADError("--words and --split choose among generated words, so they cannot go with --data")
    if str(data).lower() == "cute":
        return [row for task in tasks or PAPER_TASKS for row in read_rows(cute_file(task), [task], seed)]
    return read_rows(Path(data).expanduser(), tasks, seed)


def sample(rows: list[Row], limit: int | None, seed: int) -> list[Row]:
    """Up to `limit` random rows per task.

    The order depends on the word alone. So tasks get the same words and share their atomize calls,
    and a larger sample contains a smaller one.
    """
    by_task: dict[str, list[tuple[str, Row]]] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for row in rows:
        seen[row["task"], row["word"]] += 1
        rank = digest([seed, row["word"], seen[row["task"], row["word"]]])
        by_task.setdefault(row["task"], []).append((rank, row))
    return [row for ranked in by_task.values() for _, row in sorted(ranked, key=lambda pair: pair[0])[:limit]]
