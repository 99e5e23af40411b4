"""The engines that the benchmark compares. Each runs the same programs on the same rows."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

import torch
import transformers

from tocad.errors import ToCADError
from tocad.evals.harness.scoring import Item, Scoring
from tocad.evals.speed.waves import Outcome, key_of, run_in_waves
from tocad.models.backend import ChatRequest, Reply
from tocad.models.load import load_lm
from tocad.models.local import attention, devices, weights
from tocad.models.local.chat import ChatFormat
from tocad.models.local.checkpoint import find_checkpoint

_DEFAULT_MAX_TOKENS = 1024


@dataclass
class Trial:
    outcome: Outcome
    tokens_computed: int | None = None
    """Without drafted tokens that the model turned down."""
    details: dict[str, Any] = field(default_factory=dict)


def ours(model: str, dtype: str, items: Sequence[Item]) -> Trial:
    """A real run. Unlike the others, it is timed with DSPy and the harness."""
    lm, outcome = load_lm(model, dtype=dtype), Outcome()
    backend, records = lm.engine.backend, []
    answer = backend.complete

    def listen(request: ChatRequest) -> Reply:
        outcome.replies[key := key_of(request)] = answer(request)
        return outcome.replies[key]

    backend.complete = listen
    backend.load()
    started = time.perf_counter()
    with _timing_attention() as attending:
        Scoring(lm, lambda record, _: records.append(record)).run(items)
    outcome.seconds = time.perf_counter() - started
    if errors := [record["error"] for record in records if record["error"]]:
        raise ToCADError(f"{len(errors)} rows failed ({errors[0]})")
    outcome.correct = sum(bool(record["correct"]) for record in records)
    batcher = backend.loaded.batcher
    rejected = sum(decoder.drafts_rejected for decoder in batcher.decoders)
    details = {"full": vars(batcher.full), "nearly_empty": vars(batcher.nearly_empty), "drafts_rejected": rejected}
    details["attention_seconds"] = sum(attending)
    return Trial(outcome, batcher.tokens_computed - rejected, details)


def server(lm: Any, items: Sequence[Item]) -> Trial:
    with ThreadPoolExecutor(lm.engine.concurrency) as pool:
        return Trial(run_in_waves(items, lambda requests: list(pool.map(lm.engine.backend.complete, requests))))


def generate(model: str, dtype: str, batch_size: int, items: Sequence[Item]) -> Trial:
    """Stock `generate`. Prompts are sorted by length first, which keeps padding low."""
    stock, computed = _Stock(model, dtype), []
    tensor = partial(torch.tensor, device=stock.network.device)

    def answer_batch(requests: list[ChatRequest]) -> list[Reply]:
        prompts = [stock.chat.encode(request.turns) for request in requests]
        width, limits = max(map(len, prompts)), [limit_of(request) for request in requests]
        heat, ends = requests[0].temperature, width + tensor(limits)
        output = stock.network.generate(
            input_ids=tensor([[0] * (width - len(prompt)) + prompt for prompt in prompts]),
            attention_mask=tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]),
            max_new_tokens=max(limits),
            stopping_criteria=[lambda ids, _scores, **_: ids.shape[1] >= ends],
            **({"do_sample": True, "temperature": heat, "top_k": 0} if heat else {}),
        )
        computed.append(output.numel() - len(requests))
        written = zip(prompts, output[:, width:].tolist(), limits, strict=True)
        return [reply_from(stock.chat, prompt, ids[:limit]) for prompt, ids, limit in written]

    def answer(requests: list[ChatRequest]) -> list[Reply]:
        replies: dict[str, Reply] = {}
        ordered = sorted(requests, key=lambda one: (one.temperature or 0, len(stock.chat.encode(one.turns))))
        for _, group in groupby(ordered, lambda one: one.temperature):
            alike = list(group)
            for first in range(0, len(alike), batch_size):
                batch = alike[first : first + batch_size]
                replies.update(zip(map(key_of, batch), answer_batch(batch), strict=True))
        return [replies[key_of(request)] for request in requests]

    outcome = run_in_waves(items, answer)
    return Trial(outcome, sum(computed))


def continuous(model: str, dtype: str, items: Sequence[Item]) -> Trial:
    """transformers' own continuous batching, with prefix sharing on. It answers every request greedily."""
    stock = _Stock(model, dtype)
    config = transformers.ContinuousBatchingConfig(page_size=32, num_blocks=512, max_batch_tokens=512)
    with stock.network.continuous_batching_context_manager(continuous_batching_config=config) as manager:

        def answer(requests: list[ChatRequest]) -> list[Reply]:
            prompts, replies = {key_of(one): stock.chat.encode(one.turns) for one in requests}, {}
            for request in requests:
                manager.add_request(prompts[key_of(request)], key_of(request), max_new_tokens=limit_of(request))
            for _ in requests:
                result = manager.get_result(timeout=3600)
                if result is None or result.error:
                    raise RuntimeError(result.error if result else "its thread stopped")
                replies[result.request_id] = reply_from(stock.chat, prompts[result.request_id], result.generated_tokens)
            return [replies[key] for key in prompts]

        return Trial(run_in_waves(items, answer))


def limit_of(request: ChatRequest) -> int:
    return request.max_tokens or _DEFAULT_MAX_TOKENS


class _Stock:
    """The model as transformers loads it, without its folder's decoding defaults."""

    def __init__(self, model: str, dtype: str) -> None:
        checkpoint = find_checkpoint(model)
        self.network = weights.load_stock_model(checkpoint, dtype).to(devices.best_device())
        self.chat = ChatFormat(weights.load_tokenizer(checkpoint), self.network.generation_config)
        ends = sorted(self.chat.end_ids)
        self.network.generation_config = transformers.GenerationConfig(
            do_sample=False, use_cache=True, eos_token_id=ends, pad_token_id=ends[0]
        )


def reply_from(chat: ChatFormat, prompt: list[int], ids: list[int]) -> Reply:
    end = next((place for place, token in enumerate(ids) if token in chat.end_ids), None)
    if end is None:
        return Reply(chat.decode(ids), "length", len(prompt), len(ids))
    return Reply(chat.decode(ids[:end]), "stop", len(prompt), end + 1)


@contextmanager
def _timing_attention() -> Iterator[list[float]]:
    """Yields a list of the calls' times. A GPU would still be at work when a call returns."""
    attend, times = transformers.AttentionInterface()[attention.NAME], []

    def timed(*arguments: Any, **options: Any) -> Any:
        started = time.perf_counter()
        try:
            return attend(*arguments, **options)
        finally:
            times.append(time.perf_counter() - started)

    transformers.AttentionInterface.register(attention.NAME, timed if devices.best_device() == "cpu" else attend)
    try:
        yield times
    finally:
        transformers.AttentionInterface.register(attention.NAME, attend)
