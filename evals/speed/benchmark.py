"""The same programs and rows on several engines, with no reply cache: each one's speed and accuracy."""

import json
import logging
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, TypeVar

from tocad.data.load import load_split
from tocad.data.sampling import sample
from tocad.data.tasks import PAPER_TASKS
from tocad.errors import ToCADError
from tocad.evals.analysis.statistics import wilson
from tocad.evals.harness.entry import check_inputs, entries_for
from tocad.evals.harness.scoring import Item
from tocad.evals.speed import contenders, machine
from tocad.evals.speed.contenders import Trial
from tocad.evals.speed.openvino_rival import check_openvino, openvino
from tocad.models.backend import Reply
from tocad.models.load import build_lm, load_lm
from tocad.models.providers import OPENAI, provider_of
from tocad.models.secrets import shown_url
from tocad.models.settings import ModelSettings
from tocad.terminal import describe, say

T = TypeVar("T")
_CONTINUOUS = "transformers continuous"


@dataclass(frozen=True)
class BenchSettings:
    """As `tocad bench --help` describes them."""

    model: str
    program: Sequence[str]
    dtype: str
    limit: int
    slow_limit: int
    batch_sizes: Sequence[int]
    against: Sequence[str]
    base_url: Sequence[str]
    concurrency: Sequence[int]
    openvino: Path | None
    openvino_settings: Sequence[dict[str, Any]]
    seed: int

    def __post_init__(self) -> None:
        if provider_of(self.model):
            raise ToCADError("--model must be a local model; give a server with --base-url")
        if len(self.concurrency) not in (1, len(self.base_url)):
            raise ToCADError("give one --concurrency, or one for each --base-url")
        if self.openvino:
            check_openvino(self.openvino)
        elif self.openvino_settings:
            raise ToCADError("--openvino-settings needs --openvino FOLDER")


@dataclass
class _Contender:
    name: str
    dtype: str | None
    run: Callable[[Sequence[Item]], Trial]
    limit: int


def measure(settings: BenchSettings) -> dict[str, Any]:
    backend = load_lm(settings.model, dtype=settings.dtype).engine.backend
    _items(settings, 1)  # a wrong program is refused before any engine starts
    trials: list[tuple[_Contender, Trial, int, int | None]] = []
    for one in _contenders(settings, backend.dtype):
        say(f"Running {one.name}.")
        task = partial(_run, settings, one)
        try:
            trial, rows, peak = _in_own_process(task) if one.dtype else task()
        except Exception as error:
            if one.name != _CONTINUOUS:  # it does not support every device
                raise
            say(f"{one.name} does not run here: {describe(error)}")
            continue
        trials.append((one, trial, rows, peak if one.dtype else None))
    ours = trials[0][1]
    results = [_result(*trial, ours.outcome.replies, backend.checkpoint.parameters) for trial in trials]
    our_speed = min(results[0]["rows_per_second"], results[-1]["rows_per_second"])
    for result in results:
        result["ours_is_faster_by"] = our_speed / result["rows_per_second"]
    busy = ours.details["full"]["seconds"] + ours.details["nearly_empty"]["seconds"]
    return {
        "model": settings.model,
        "programs": list(settings.program),
        "machine": machine.machine_name(),
        "dtype": backend.dtype,
        "parameters": backend.checkpoint.parameters,
        "real_run_seconds": ours.outcome.seconds,
        "overhead": 1 - busy / ours.outcome.seconds,
        "time": _time_split(**ours.details),
        "matrix_gflops": machine.matrix_rate(backend.dtype) / 1e9,
        "engines": results,
    }


def _contenders(settings: BenchSettings, dtype: str) -> list[_Contender]:
    model, theirs = settings.model, machine.best_float_dtype() if dtype == "int8" else dtype
    found = [_Contender("tocad", dtype, partial(contenders.ours, model, dtype), settings.limit)]
    sizes = [1] if "single" in settings.against else []
    sizes += settings.batch_sizes if "padded" in settings.against else []
    for size in sizes:
        run = partial(contenders.generate, model, theirs, size)
        found.append(_Contender(f"generate, batch {size}", theirs, run, min(settings.slow_limit, settings.limit)))
    if "continuous" in settings.against:
        found.append(_Contender(_CONTINUOUS, theirs, partial(contenders.continuous, model, theirs), settings.limit))
    for chosen in (settings.openvino_settings or [{}]) if settings.openvino else ():
        run = partial(openvino, model, Path(str(settings.openvino)), chosen)
        found.append(
            _Contender(f"OpenVINO {json.dumps(chosen) if chosen else 'GenAI'}", "exported", run, settings.limit)
        )
    for url, calls in zip(settings.base_url, cycle(settings.concurrency)):
        lm = build_lm(ModelSettings(OPENAI + model, base_url=url, timeout=3600, concurrency=calls))
        name = f"server {shown_url(url)}, {calls} at once" if len(settings.base_url) > 1 else "server"
        found.append(_Contender(name, None, partial(contenders.server, lm), settings.limit))
    # A shared machine may slow down meanwhile, which must not count for us.
    return [*found, replace(found[0], name="tocad, again")] if found[1:] else found


def _items(settings: BenchSettings, limit: int) -> list[Item]:
    entries = entries_for(settings.program, PAPER_TASKS, seed=settings.seed)
    rows = sample(load_split(split="dev"), limit, settings.seed).to_list()
    check_inputs(entries, rows)
    return [Item(entry, *pair) for entry in entries for pair in enumerate(rows)]


def _run(settings: BenchSettings, contender: _Contender) -> tuple[Trial, int, int]:
    """Also gives the number of rows, and the peak memory."""
    logging.disable(logging.WARNING)
    items = _items(settings, contender.limit)
    with machine.watching_memory() as peak:
        return contender.run(items), len(items), peak[0]


def _result(
    contender: _Contender, trial: Trial, rows: int, peak: int | None, ours: dict[str, Reply], parameters: int
) -> dict[str, Any]:
    outcome, share = trial.outcome, None
    if trial.tokens_computed and contender.dtype:
        share = 2 * parameters * trial.tokens_computed / outcome.seconds / machine.matrix_rate(contender.dtype)
    return {
        "engine": contender.name,
        "dtype": contender.dtype,
        "rows": rows,
        "requests": len(outcome.replies),
        "rows_per_second": rows / outcome.seconds,
        "accuracy": outcome.correct / rows,
        "interval": wilson(outcome.correct, rows),
        "tokens_requested": sum((one.tokens_in or 0) + (one.tokens_out or 0) for one in outcome.replies.values()),
        "tokens_computed": trial.tokens_computed,
        "share_of_matrix_rate": share,
        "peak_gb": peak and peak / 1e9,
        "same_text": sum(key in ours and _same_text(ours[key], reply) for key, reply in outcome.replies.items()),
    }


def _same_text(ours: Reply, theirs: Reply) -> bool:
    if ours.finish == theirs.finish == "length":  # ours cuts a loop off sooner
        return theirs.text.strip().startswith(ours.text.strip())
    return ours.text.strip() == theirs.text.strip()


def _time_split(
    full: dict[str, Any], nearly_empty: dict[str, Any], drafts_rejected: int, attention_seconds: float
) -> dict[str, Any]:
    """The engine's time is its tokens, times a token's cost in a full step, plus what nearly empty steps add."""
    tokens = full["tokens"] + nearly_empty["tokens"] - drafts_rejected
    priced = full if full["tokens"] else nearly_empty
    cost = priced["seconds"] / max(1, priced["tokens"])
    return {
        "tokens": tokens,
        "seconds_per_token": cost,
        "nearly_empty_steps": nearly_empty["steps"],
        "nearly_empty_seconds": full["seconds"] + nearly_empty["seconds"] - tokens * cost,
        "drafts_rejected": drafts_rejected,
        "attention_share": attention_seconds / (full["seconds"] + nearly_empty["seconds"]) or None,
    }


def _in_own_process(task: Callable[[], T]) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(task).result()
