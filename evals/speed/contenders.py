"""The engines that the benchmark compares. Each replays the same requests in a process of its own."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from threading import Event, Thread
from typing import Any

import psutil
import torch
import transformers

from tocad.models.backend import ChatRequest
from tocad.models.load import load_lm
from tocad.models.local import devices, weights
from tocad.models.local.chat import ChatFormat
from tocad.models.local.checkpoint import find_checkpoint


@dataclass
class Replay:
    seconds: float
    replies: list[str]
    tokens_computed: int | None = None
    peak_bytes: int | None = None


@contextmanager
def watching_memory() -> Iterator[list[int]]:
    """Yields a list whose one item is the highest resident size so far."""
    process, done = psutil.Process(), Event()
    peak = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.05):
            peak[0] = max(peak[0], process.memory_info().rss)

    Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def with_peak(replay: Callable[[], Replay]) -> Replay:
    with watching_memory() as peak:
        return replace(replay(), peak_bytes=peak[0])


def ours(model: str, dtype: str, requests: list[ChatRequest]) -> Replay:
    lm = load_lm(model, dtype=dtype)
    lm.engine.backend.load()
    return replace(server(lm, requests), tokens_computed=lm.engine.backend.loaded.batcher.tokens_computed)


def server(lm: Any, requests: list[ChatRequest]) -> Replay:
    """Straight to the backend, past the reply cache."""
    started = time.perf_counter()
    with ThreadPoolExecutor(lm.engine.concurrency) as pool:
        replies = [reply.text for reply in pool.map(lm.engine.backend.complete, requests)]
    return Replay(time.perf_counter() - started, replies)


def generate(model: str, dtype: str, batch_size: int, requests: list[ChatRequest]) -> Replay:
    """Stock `generate`. Prompts are sorted by length first, which keeps padding low."""
    network, chat, prompts = _stock(model, dtype, requests)
    order = sorted(range(len(requests)), key=lambda index: len(prompts[index]))
    replies, computed, started = [""] * len(requests), 0, time.perf_counter()
    for first in range(0, len(order), batch_size):
        batch = order[first : first + batch_size]
        width = max(len(prompts[index]) for index in batch)
        tensor = partial(torch.tensor, device=network.device)
        limits = tensor([requests[index].max_tokens for index in batch])
        output = network.generate(
            input_ids=tensor([[0] * (width - len(prompts[index])) + prompts[index] for index in batch]),
            attention_mask=tensor([[0] * (width - len(prompts[index])) + [1] * len(prompts[index]) for index in batch]),
            max_new_tokens=int(limits.max()),
            stopping_criteria=[lambda ids, _scores, ends=width + limits, **_: ids.shape[1] >= ends],
        )
        computed += output.numel() - len(batch)
        for index, ids in zip(batch, output[:, width:].tolist(), strict=True):
            replies[index] = chat.decode(ids)
    return Replay(time.perf_counter() - started, replies, computed)


def continuous(model: str, dtype: str, requests: list[ChatRequest]) -> Replay:
    """transformers' own continuous batching, with prefix sharing on."""
    network, chat, prompts = _stock(model, dtype, requests)
    config = transformers.ContinuousBatchingConfig(page_size=32, num_blocks=512, max_batch_tokens=512)
    replies = [""] * len(requests)
    with network.continuous_batching_context_manager(continuous_batching_config=config) as manager:
        started = time.perf_counter()
        for index, request in enumerate(requests):
            manager.add_request(prompts[index], str(index), max_new_tokens=request.max_tokens)
        for _ in requests:
            result = manager.get_result(timeout=3600)
            if result is None or result.error:
                raise RuntimeError(result.error if result else "its thread stopped")
            replies[int(result.request_id)] = chat.decode(result.generated_tokens)
        return Replay(time.perf_counter() - started, replies)


def matrix_rate(dtype: str) -> float:
    """The machine's best rate on a large matrix product, in operations per second."""
    device, size = devices.best_device(), 2048
    x = torch.randn(size, size, device=device, dtype=torch.float32 if dtype == "int8" else getattr(torch, dtype))
    times = []
    for _ in range(8):
        started = time.perf_counter()
        (x @ x)[0, 0].item()  # reading a value waits for the device
        times.append(time.perf_counter() - started)
    return 2 * size**3 / min(times)


def _stock(model: str, dtype: str, requests: list[ChatRequest]) -> tuple[Any, ChatFormat, list[list[int]]]:
    checkpoint = find_checkpoint(model)
    network = weights.load_stock_model(checkpoint, dtype).to(devices.best_device())
    chat = ChatFormat(weights.load_tokenizer(checkpoint), network.generation_config)
    ends = sorted(chat.end_ids)
    network.generation_config = transformers.GenerationConfig(
        do_sample=False, use_cache=True, eos_token_id=ends, pad_token_id=ends[0]
    )
    return network, chat, [chat.encode(request.turns) for request in requests]
