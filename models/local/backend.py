"""The backend on local weights. Any number of threads may call it at once."""

import gc
import os
import sys
import threading
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Any

import torch
import transformers
from dspy.lm15 import ContextLengthError

from tocad import __version__
from tocad.errors import ToCADError
from tocad.models.backend import ChatRequest, Finish, Reply
from tocad.models.local import devices, disk, memory, openmp, weights
from tocad.models.local.batcher import Batcher, Decoder
from tocad.models.local.chat import ChatFormat
from tocad.models.local.checkpoint import Checkpoint
from tocad.models.local.drafts import Drafter
from tocad.models.local.fast_path import NoFastPath, tree_decoder_for
from tocad.models.local.int8 import Int8Linear
from tocad.models.local.job import Decoding, Job
from tocad.models.local.padded_decoder import PaddedDecoder
from tocad.models.settings import DEFAULT_MODEL, ModelSettings
from tocad.terminal import say
from tocad.thinking import final_channel, shows_thinking
from tocad.threads import wait_for

_DEFAULT_MAX_TOKENS = 1024


@dataclass
class Loaded:
    model: Any
    tokenizer: Any
    chat: ChatFormat
    batcher: Batcher
    no_fast_path: str | None
    """Why the model takes padded `generate`, if it does."""

    @property
    def context(self) -> int:
        return getattr(self.model.config.get_text_config(), "max_position_embeddings", None) or sys.maxsize


class LocalBackend:
    _computing_process: int | None = None

    def __init__(self, checkpoint: Checkpoint, settings: ModelSettings) -> None:
        self.checkpoint, self._settings, self.dtype = checkpoint, settings, settings.dtype
        if self.dtype == "auto":
            self.dtype = devices.best_dtype(int8_is_measured=settings.name == DEFAULT_MODEL)
        if self.dtype == "int8" and checkpoint.quantization:
            raise ToCADError(
                f"{settings.name} is already quantized ({checkpoint.quantization}): leave out --dtype int8"
            )
        memory.check_memory(checkpoint, self.dtype)
        self.identity = {"revision": checkpoint.revision, "dtype": self.dtype, "device": devices.device_name()}
        self.concurrency = 512 if devices.best_device() == "cuda" else 64
        self.thinking_room = 2048
        self.adaptations: frozenset[str] = frozenset()
        self._lock = threading.Lock()
        self._draws: Counter[int] = Counter()
        self._loaded: Loaded | None = None
        # Prompts reach the disk only where replies do. A GPU computes a prefix sooner than it could read one.
        self._keeps_prefixes = settings.cache and devices.best_device() == "cpu" and disk.is_worth_keeping(checkpoint)
        self._warn_once = cache(say)

    @property
    def loaded(self) -> Loaded:
        """The weights are read at the first request, which a cached run never makes."""
        if LocalBackend._computing_process not in (None, os.getpid()):
            raise ToCADError(
                "a local model cannot run in a process that was forked after one was loaded, as with "
                "Dataset.map(num_proc=2): use threads, which it batches, or tocad.evaluate"
            )
        with self._lock:
            LocalBackend._computing_process = os.getpid()
            self._loaded = self._loaded or self._read()
            return self._loaded

    def load(self) -> None:
        _ = self.loaded

    def unload(self) -> None:
        with self._lock:
            self._loaded = None
        gc.collect()
        torch.cuda.empty_cache()

    def complete(self, request: ChatRequest) -> Reply:
        job = self._job_for(request)
        self.loaded.batcher.submit(job)
        try:
            text = wait_for(job.reply, request.cancelled)
        finally:
            job.reply.cancel()  # also at Ctrl-C: nobody waits for it any more
        finish: Finish = "stop" if not job.truncated else "thinking" if shows_thinking(text) else "length"
        merged = not self.loaded.chat.has_system_role
        return Reply(final_channel(text), finish, len(job.prompt), len(job.generated), system_merged=merged)

    def _read(self) -> Loaded:
        if self.checkpoint.parameters > 1e9:
            say(f"Loading {self._settings.name} in {self.dtype}; this can take a minute.")
        tokenizer, model = weights.load_tokenizer(self.checkpoint), weights.load_model(self.checkpoint, self.dtype)
        chat, no_fast_path = ChatFormat(tokenizer, model.generation_config), None
        decoders: list[Decoder] = [PaddedDecoder(model)]
        try:
            decoders.insert(0, tree_decoder_for(model, self.dtype, self._prefix_files()))
        except NoFastPath as reason:
            no_fast_path = str(reason)
            say(
                f"warning: {self._settings.name} cannot share prompts between calls, since {reason}. It takes padded "
                "`generate`, which computes several times the tokens; a server such as vLLM would be faster."
            )
        batcher = Batcher(decoders, max_rows=max(self.concurrency, self._settings.concurrency or 0))
        for module in model.modules():
            if type(module).__name__.endswith(("Linear", "MLP", "Layer", "Block")):
                module.register_forward_pre_hook(batcher.stop_if_unwanted)
        openmp.dismiss_workers()
        return Loaded(model, tokenizer, chat, batcher, no_fast_path)

    def _prefix_files(self) -> disk.PrefixFiles | None:
        if not self._keeps_prefixes:
            return None
        method = devices.has_onednn() and Int8Linear.method()
        return disk.PrefixFiles([self.identity, [__version__, torch.__version__, transformers.__version__, method]])

    def _job_for(self, request: ChatRequest) -> Job:
        if request.frequency_penalty or request.presence_penalty or request.extra_body:
            raise ToCADError("a local LM takes only max_tokens, temperature, top_p, top_k, stop and seed")
        chat, context = self.loaded.chat, self.loaded.context
        prompt = chat.encode(request.turns, request.reasoning)
        if len(prompt) >= context:
            raise ContextLengthError(f"the prompt has {len(prompt)} tokens; the model holds {context}")
        if len(prompt) >= (longest := self.loaded.batcher.decoders[0].max_length):
            self._warn_once(f"warning: prompts of {longest:,} tokens or more take padded `generate`, which is slower.")
        decode = chat.decoder_after(prompt)
        thinks = request.reasoning != "none" or shows_thinking(decode([]))
        limit = (request.max_tokens or 0) + request.room or _DEFAULT_MAX_TOKENS + self.thinking_room * thinks
        decoding = Decoding(
            max_tokens=min(limit, context - len(prompt)),
            stop=request.stop,
            temperature=request.temperature or 0.0,
            top_p=1.0 if request.top_p is None else request.top_p,
            top_k=request.top_k or 0,
            seed=hash((self._seed_for(request, prompt), *prompt)),  # one seed must not give every prompt the same draws
            longest_loop=_longest_loop(request),
        )
        return Job(
            prompt,
            decoding,
            chat.end_ids,
            decode,
            self._demos_in(request, prompt),
            Drafter(request.turns, chat),
            request.rank,
        )

    def _demos_in(self, request: ChatRequest, prompt: list[int]) -> tuple[int, ...]:
        """The prompt's tokens up to its last question, if there are earlier ones."""
        if not self._keeps_prefixes or len(request.turns) < 3:
            return ()
        unasked = self.loaded.chat.encode([*request.turns[:-1], {"role": "user", "content": "\0"}], request.reasoning)
        agreeing = takewhile(lambda pair: pair[0] == pair[1], zip(prompt, unasked, strict=False))
        return tuple(token for token, _ in agreeing)

    def _seed_for(self, request: ChatRequest, prompt: list[int]) -> int:
        if request.seed is not None or not request.temperature:
            return request.seed or 0
        with self._lock:  # asking again gives another sample, and the same ones in every process
            self._draws[key := hash(tuple(prompt))] += 1
            return hash((self._settings.seed, self._draws[key]))


def _longest_loop(request: ChatRequest) -> int | None:
    """A word such as "aaaaaaaa" has a true reply that repeats, for up to three tokens per byte of its question."""
    if not request.ends_loops or request.temperature:  # sampling can leave a loop
        return None
    return max(48, 3 * len(request.turns[-1]["content"].encode()))
