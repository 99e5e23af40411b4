"""The backend on local weights. Any number of threads may call it at once."""

import gc
import os
import threading
from collections import Counter
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

import torch
from dspy.lm15 import ContextLengthError

from tocad import __version__
from tocad.errors import ToCADError, option
from tocad.files import digest
from tocad.models.backend import ChatRequest, Reply
from tocad.models.local import devices, disk, memory
from tocad.models.local.checkpoint import Checkpoint
from tocad.models.local.head_start import packing_kept_layers
from tocad.models.local.int8 import Int8Linear
from tocad.models.settings import DEFAULT_MODEL, ModelSettings
from tocad.terminal import say
from tocad.thinking import final_channel, shows_thinking
from tocad.threads import wait_for

if TYPE_CHECKING:
    from tocad.models.local.loaded import Loaded


class LocalBackend:
    _computing_process: int | None = None

    def __init__(self, checkpoint: Checkpoint, settings: ModelSettings) -> None:
        self.checkpoint, self._settings, self.dtype = checkpoint, settings, settings.dtype
        if self.dtype == "auto":
            self.dtype = devices.best_dtype(checkpoint.family, int8_is_measured=settings.name == DEFAULT_MODEL)
        if self.dtype == "int8" and checkpoint.quantization:
            raise ToCADError(
                f"{settings.name} is already quantized ({checkpoint.quantization}): leave out {option('dtype', 'int8')}"
            )
        self.identity = {"revision": checkpoint.revision, "dtype": self.dtype, "device": devices.device_name()}
        self.concurrency = 512 if devices.best_device() == "cuda" else 64
        self.thinking_room = 2048
        self.adaptations: frozenset[str] = frozenset()
        self._lock = threading.Lock()
        self._draws: Counter[str] = Counter()
        self._loaded: Loaded | None = None
        # Prompts reach the disk only where replies do. A GPU computes a prefix sooner than it could read one.
        self._keeps_prefixes = settings.cache and devices.best_device() == "cpu" and disk.is_worth_keeping(checkpoint)
        self._warn_once = cache(say)

    @property
    def loaded(self) -> "Loaded":
        """The weights are read at the first request, which a cached run never makes."""
        if LocalBackend._computing_process not in (None, os.getpid()):
            raise ToCADError(
                "a local model cannot run in a process that was forked after one was loaded, as with "
                "Dataset.map(num_proc=2): use threads, which it batches, or tocad.evaluate"
            )
        if loaded := self._loaded:  # without the lock, for which hundreds of threads would queue
            return loaded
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
        devices.empty_cache()

    def complete(self, request: ChatRequest) -> Reply:
        if request.frequency_penalty or request.presence_penalty or request.extra_body:
            raise ToCADError("a local LM takes only max_tokens, temperature, top_p, top_k, stop and seed")
        loaded = self.loaded
        job = loaded.job_for(request, self._seed_for(request), self.thinking_room)
        if len(job.prompt) >= loaded.context:
            raise ContextLengthError(f"the prompt has {len(job.prompt)} tokens; the model holds {loaded.context}")
        if len(job.prompt) >= (longest := loaded.batcher.decoders[0].max_length):
            self._warn_once(f"warning: prompts of {longest:,} tokens or more take padded `generate`, which is slower.")
        loaded.batcher.submit(job)
        try:
            text = wait_for(job.reply, request.cancelled)
        finally:
            job.reply.cancel()  # also at Ctrl-C: nobody waits for it any more
        reply = Reply(final_channel(text), "length" if job.truncated else "stop", len(job.prompt), len(job.generated))
        return replace(reply, system_merged=not loaded.chat.has_system_role).having_thought(shows_thinking(text))

    def _read(self) -> "Loaded":
        name, max_rows = self._settings.name, max(self.concurrency, self._settings.concurrency or 0)
        memory.check_memory(self.checkpoint, self.dtype)
        if self.checkpoint.parameters > 1e9:
            say(f"Loading {name} in {self.dtype}; this can take a minute.")
        try:
            with packing_kept_layers(self.checkpoint, self.dtype) as packing:
                from tocad.models.local import weights
                from tocad.models.local.loaded import Loaded

                tokenizer = weights.load_tokenizer(self.checkpoint)
                model = weights.load_model(self.checkpoint, self.dtype, packing)
            loaded = Loaded.start(model, tokenizer, self.dtype, max_rows, self._prefix_files())
        except Exception as error:
            if not devices.is_out_of_memory(error):
                raise
            smaller = "a smaller model" if self.dtype == "int8" else f"{option('dtype', 'int8')} or a smaller model"
            raise ToCADError(f"out of memory while loading {name}: close other programs, or try {smaller}") from None
        if not tokenizer.chat_template:
            say(f"warning: {name} has no chat template, so it is prompted as a base model.")
        if loaded.no_fast_path:
            say(
                f"warning: {name} cannot share prompts between calls, since {loaded.no_fast_path}. It takes padded "
                "`generate`, which computes several times the tokens; a server such as vLLM would be faster."
            )
        return loaded

    def _prefix_files(self) -> disk.PrefixFiles | None:
        if not self._keeps_prefixes:
            return None
        method = devices.has_onednn() and Int8Linear.method()
        return disk.PrefixFiles([self.identity, [__version__, torch.__version__, version("transformers"), method]])

    def _seed_for(self, request: ChatRequest) -> int:
        if request.seed is not None or not request.temperature:
            return request.seed or 0
        with self._lock:  # asking again gives another sample, and the same ones in every process
            self._draws[key := digest(request.turns)] += 1
            return hash((self._settings.seed, self._draws[key]))
