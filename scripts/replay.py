"""The published calls of `tocad-plus`, made again with their recorded replies. It needs neither DSPy nor weights."""

import gzip
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from tocad.models.backend import ChatRequest

_RUN = Path(__file__).parent.parent / "results" / "cute"


class Call(NamedTuple):
    id: str
    request: ChatRequest
    reply: str


def published_rows() -> list[list[Call]]:
    """Each row's calls, in order."""
    prompts = {line["id"]: line["messages"] for line in _lines_of("prompts")}
    rows = sorted((row for row in _lines_of("rows") if row["program"] == "tocad-plus"), key=lambda row: row["index"])

    def as_call(call: Any, rank: int) -> Call:
        turns = [*prompts[call["prompt"]][:-1], {"role": "user", "content": call["question"]}]
        return Call(call["id"], ChatRequest(turns, max_tokens=512, rank=rank, ends_loops=True), call["reply"])

    return [[as_call(call, rank) for call in row["calls"]] for rank, row in enumerate(rows)]


def replay(rows: list[list[Call]], ask: Callable[[Call], object], threads: int) -> int:
    """As a run does: many rows at once, and a call that rows share only once. Returns the number of calls made."""
    asked: dict[str, Future[object]] = {}
    lock = threading.Lock()

    def run_row(calls: list[Call]) -> None:
        for call in calls:
            mine: Future[object] = Future()
            with lock:
                first = asked.setdefault(call.id, mine)
            if first is mine:
                try:
                    mine.set_result(ask(call))
                except Exception as error:
                    mine.set_exception(error)
            first.result()

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run_row, rows))
    return len(asked)


def dictate(job: Any, tokens: list[int]) -> None:
    """The job takes these tokens and then ends, whatever the model chooses. So the work is that of the real run."""
    append, ending = job.append, min(job.end_ids)
    job.append = lambda _chosen: append(tokens[place] if (place := len(job.generated)) < len(tokens) else ending)


def _lines_of(name: str) -> Iterator[Any]:
    return map(json.loads, gzip.decompress((_RUN / f"{name}.jsonl.gz").read_bytes()).splitlines())
