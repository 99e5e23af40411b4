"""Replay the same real ToCAD and FS-4 requests through several engines, with no reply cache."""

import logging
import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from tocad.data.load import load_split, sample
from tocad.errors import ToCADError
from tocad.evals.harness.dispatch import score_in_memory
from tocad.evals.harness.lookup import entries_for
from tocad.evals.speed import contenders
from tocad.models.load import build_lm, load_lm
from tocad.models.settings import API_PREFIX, ModelSettings
from tocad.terminal import describe, say

T = TypeVar("T")


@dataclass(frozen=True)
class BenchSettings:
    """As `tocad bench --help` describes them."""

    model: str
    dtype: str
    limit: int
    slow_limit: int
    batch_sizes: Sequence[int]
    against: Sequence[str]
    base_url: str | None
    concurrency: int
    seed: int

    def __post_init__(self) -> None:
        if self.model.startswith(API_PREFIX):
            raise ToCADError("--model must be a local model; give a server with --base-url")
        if self.dtype == "int8" and self.against:
            raise ToCADError("the other engines have no matching int8: add --against with no names")


def measure(settings: BenchSettings) -> dict[str, Any]:
    served = ModelSettings(
        API_PREFIX + settings.model, base_url=settings.base_url, timeout=3600, concurrency=settings.concurrency
    )
    remote = settings.base_url and build_lm(served)
    say("Running the programs, to record their requests.")
    real = _in_own_process(partial(_record, settings))
    rows, dtype = real.pop("rows"), real["dtype"]
    slow_rows = [row for row in rows if row["place"] < settings.slow_limit]
    engines: dict[str, tuple[Callable[..., Any], list[Any]]] = {
        "tocad": (partial(contenders.ours, settings.model, dtype), rows)
    }
    sizes = [1] if "single" in settings.against else []
    sizes += settings.batch_sizes if "padded" in settings.against else []
    for size in sizes:
        engines[f"generate, batch {size}"] = (partial(contenders.generate, settings.model, dtype, size), slow_rows)
    if "continuous" in settings.against:
        engines["transformers continuous"] = (partial(contenders.continuous, settings.model, dtype), rows)
    if remote:
        engines["server"] = (partial(contenders.server, remote), rows)

    rate, results = contenders.matrix_rate(dtype), []
    for name, (engine, its_rows) in engines.items():
        say(f"Replaying {len(its_rows)} rows through {name}.")
        requests, responses = zip(*_by_stage(its_rows), strict=True)
        task = partial(engine, list(requests))
        try:
            replay = task() if name == "server" else _in_own_process(partial(contenders.with_peak, task))
        except Exception as error:
            if name != "transformers continuous":  # it does not support every device
                raise
            say(f"{name} does not run here: {describe(error)}")
            continue
        results.append(_result(name, replay, len(its_rows), responses, 2 * real["parameters"] / rate))
    for result in results:
        result["ours_is_faster_by"] = results[0]["rows_per_second"] / result["rows_per_second"]
    return {"model": settings.model, **real, "matrix_gflops": rate / 1e9, "engines": results}


def _record(settings: BenchSettings) -> dict[str, Any]:
    """A real run, through DSPy and the harness. Time when the engine stands idle is their overhead."""
    logging.disable(logging.WARNING)
    lm = load_lm(settings.model, dtype=settings.dtype)
    engine, exchanges = lm.engine.backend, {}
    answer = engine.complete

    def listen(request: Any) -> Any:
        response = answer(request)
        exchanges[request.turns[-1]["content"], response.tokens_in] = (replace(request, cancelled=bool), response)
        return response

    engine.complete = listen
    engine.load()
    data = sample(load_split(split="dev"), settings.limit, settings.seed)
    entries = entries_for(["tocad", "fs4"], [])
    started = time.perf_counter()
    records, _ = score_in_memory(entries, data, lm)
    seconds = time.perf_counter() - started
    per_task = len(data) // 3
    return {
        "dtype": engine.dtype,
        "parameters": engine.checkpoint.parameters,
        "real_run_seconds": seconds,
        "overhead": 1 - engine.loaded.batcher.busy_seconds / seconds,
        "rows": [
            {
                "place": row["index"] % per_task,
                "calls": [exchanges[c["question"], c["tokens_in"]] for c in row["calls"]],
            }
            for row in sorted(records, key=lambda row: (row["program"], row["index"]))
        ],
    }


def _by_stage(rows: list[dict[str, Any]]) -> list[tuple[Any, Any]]:
    """Like prompts side by side, as a real run sends them; that suits every engine's prefix cache."""
    calls = [call for row in rows for call in row["calls"]]
    return sorted(calls, key=lambda call: [turn["content"] for turn in call[0].turns[:2]])


def _result(name: str, replay: Any, rows: int, responses: Any, seconds_per_token_at_peak: float) -> dict[str, Any]:
    computed = replay.tokens_computed
    return {
        "engine": name,
        "rows": rows,
        "requests": len(responses),
        "rows_per_second": rows / replay.seconds,
        "tokens_requested": sum(response.tokens_in + response.tokens_out for response in responses),
        "tokens_computed": computed,
        "share_of_matrix_rate": computed and computed * seconds_per_token_at_peak / replay.seconds,
        "peak_gb": replay.peak_bytes and replay.peak_bytes / 1e9,
        "same_text": sum(a.strip() == b.text.strip() for a, b in zip(replay.replies, responses, strict=True)),
    }


def _in_own_process(task: Callable[[], T]) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(task).result()
