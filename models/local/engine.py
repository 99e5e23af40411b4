"""A DSPy engine on local weights. Any number of threads may call it at once."""

import sys
import threading
from collections import Counter
from dataclasses import replace
from typing import Any

import torch
from dspy.lm15 import Config, ContextLengthError, Request, Response

from tocad.errors import ToCADError
from tocad.models.local import tree_decoder, weights
from tocad.models.local.batcher import Batcher, Decoder
from tocad.models.local.chat import ChatFormat
from tocad.models.local.checkpoint import Checkpoint
from tocad.models.local.job import Decoding, Job
from tocad.models.local.padded_decoder import PaddedDecoder
from tocad.models.messages import chat_turns, text_response

_DEFAULT_MAX_TOKENS = 1024
_THINKING_TOKENS = 2048  # added when the template cannot turn thinking off


class LocalEngine:
    def __init__(self, checkpoint: Checkpoint, dtype: str, seed: int = 0) -> None:
        weights.check_memory(checkpoint, dtype)
        self.checkpoint, self.dtype, self._seed = checkpoint, dtype, seed
        self.identity = {"revision": checkpoint.revision, "dtype": dtype}
        self.concurrency = 512 if weights.best_device() == "cuda" else 128
        self._lock = threading.Lock()
        self._draws: Counter[int] = Counter()
        self._loaded = False

    def __deepcopy__(self, memo: dict[int, Any]) -> "LocalEngine":
        return self  # optimizers deep-copy programs; the weights stay shared

    def load(self) -> None:
        """Read the weights. It waits for the first request, which a cached run never makes."""
        with self._lock:
            if self._loaded:
                return
            if self.checkpoint.parameters > 1e9:
                print(f"Loading the model in {self.dtype}; this can take a minute.", file=sys.stderr)
            tokenizer = self.tokenizer = weights.load_tokenizer(self.checkpoint)
            model = self.model = weights.load_model(self.checkpoint, self.dtype)
            self.chat = ChatFormat(tokenizer, model.generation_config)
            decoder: Decoder
            if tree_decoder.can_serve(model.config):
                cache_dtype = torch.float16 if self.dtype == "int8" else getattr(torch, self.dtype)
                if self.dtype == "int8" and model.config.model_type.startswith(("qwen2", "gemma")):
                    cache_dtype = torch.float32  # their keys are too large for float16's precision
                decoder = tree_decoder.TreeDecoder(model, cache_dtype)
            else:
                decoder = PaddedDecoder(model)
            context = getattr(model.config, "max_position_embeddings", None) or decoder.max_length
            self._max_length = min(context, decoder.max_length)
            self.batcher = Batcher(decoder, max_rows=self.concurrency)
            self._loaded = True

    def complete(self, request: Request) -> Response:
        self.load()
        job = self.job_for(request)
        self.batcher.submit(job)
        text = job.reply.result()
        return text_response(
            request, text, truncated=job.truncated, tokens_in=len(job.prompt), tokens_out=len(job.generated)
        )

    def job_for(self, request: Request) -> Job:
        prompt = self.chat.encode(chat_turns(request))
        room = self._max_length - len(prompt)
        if room < 1:
            raise ContextLengthError(f"the prompt has {len(prompt)} tokens; the model holds {self._max_length}")
        decoding = self._decoding(request.config, prompt)
        decoding = replace(decoding, max_tokens=min(decoding.max_tokens, room))
        return Job(prompt, decoding, self.chat.end_ids, self.chat.decode)

    def _decoding(self, config: Config, prompt: list[int]) -> Decoding:
        if config.frequency_penalty or config.presence_penalty or config.extensions:
            raise ToCADError("a local LM takes only max_tokens, temperature, top_p, top_k, stop and seed")
        seed = config.seed
        if config.temperature and seed is None:
            # Asking again gives another sample, and the same ones in every process.
            key = hash(tuple(prompt))
            with self._lock:
                self._draws[key] += 1
                seed = hash((self._seed, self._draws[key]))
        return Decoding(
            max_tokens=(config.max_tokens or _DEFAULT_MAX_TOKENS) + _THINKING_TOKENS * self.chat.opens_thinking,
            stop=config.stop,
            temperature=config.temperature or 0.0,
            top_p=1.0 if config.top_p is None else config.top_p,
            top_k=config.top_k or 0,
            seed=hash((seed or 0, *prompt)),  # one seed must not give every prompt the same draws
        )
