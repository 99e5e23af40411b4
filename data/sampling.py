"""Random samples that depend on a row's word alone."""

import hashlib
import heapq
import json
from collections.abc import Iterable

import datasets

from tocad.data.tasks import task_of
from tocad.errors import ToCADError


def sample(rows: datasets.Dataset, limit: int | None, seed: int, skip: int = 0) -> datasets.Dataset:
    """Up to `limit` random rows per task, after those that a sample of `skip` rows has.

    The order depends on a row's first input alone, which is its word. So tasks get the same words and
    share their atomize calls, and a larger sample contains a smaller one.
    """
    columns = rows.to_dict()
    by_task: dict[str, list[int]] = {}
    for index, task in enumerate(columns["task"]):
        by_task.setdefault(task, []).append(index)
    chosen = []
    for indices in by_task.values():
        words = columns[task_of(rows[indices[0]]).inputs[0]]
        chosen += [indices[place] for place in chosen_places((words[index] for index in indices), limit, seed, skip)]
    return rows.select(chosen)


def chosen_places(words: Iterable[str], limit: int | None, seed: int, skip: int = 0) -> list[int]:
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise ToCADError(f"limit must be a whole number from 1 up, or None, not {limit!r}")
    seen: dict[str, int] = {}
    quoted = json.JSONEncoder().encode

    def rank(word: str) -> bytes:
        """Stored runs depend on this order."""
        seen[word] = count = seen.get(word, 0) + 1
        return hashlib.sha256(f"[{seed}, {quoted(word)}, {count}]".encode()).digest()

    ranked = ((rank(word), place) for place, word in enumerate(words))
    first = sorted(ranked) if limit is None else heapq.nsmallest(skip + limit, ranked)
    if skip and len(first) <= skip:
        raise ToCADError(f"--skip {skip} leaves no rows of a task that has {len(first):,}")
    return [place for _, place in first[skip:]]
