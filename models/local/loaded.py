"""A model in memory, with all that it needs to answer: its chat format, its decoders and their batcher."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tocad.models.backend import ChatRequest
from tocad.models.local import heap, openmp
from tocad.models.local.batcher import Batcher, Decoder
from tocad.models.local.chat import ChatFormat
from tocad.models.local.disk import PrefixFiles
from tocad.models.local.drafts import Drafter
from tocad.models.local.fast_path import NoFastPath, tree_decoder_for
from tocad.models.local.job import Job
from tocad.models.local.padded_decoder import PaddedDecoder
from tocad.models.local.sampling import Decoding
from tocad.thinking import shows_thinking

_DEFAULT_MAX_TOKENS = 1024


@dataclass
class Loaded:
    model: Any
    tokenizer: Any
    chat: ChatFormat
    batcher: Batcher
    no_fast_path: str | None
    """Why the model takes padded `generate`, if it does."""

    @classmethod
    def start(cls, model: Any, tokenizer: Any, dtype: str, max_rows: int, files: PrefixFiles | None = None) -> "Loaded":
        chat, no_fast_path = ChatFormat(tokenizer, model.generation_config), None
        decoders: list[Decoder] = [PaddedDecoder(model)]
        try:
            decoders.insert(0, tree_decoder_for(model, dtype, files))
        except NoFastPath as reason:
            no_fast_path = str(reason)
        batcher = Batcher(decoders, max_rows)
        for module in model.modules():
            if type(module).__name__.endswith(("Linear", "MLP", "Layer", "Block")):
                module.register_forward_pre_hook(batcher.stop_if_unwanted)
        openmp.dismiss_workers()
        heap.reuse_freed_memory()
        return cls(model, tokenizer, chat, batcher, no_fast_path)

    @cached_property
    def context(self) -> int:
        return getattr(self.model.config.get_text_config(), "max_position_embeddings", None) or sys.maxsize

    def job_for(self, request: ChatRequest, seed: int = 0, thinking_room: int = 0) -> Job:
        shared, own = self.chat.encode_apart(request.turns, request.reasoning)
        prompt = [*shared, *own]
        decode = self.chat.decoder_after(prompt)
        thinks = request.reasoning != "none" or shows_thinking(decode([]))
        limit = (request.max_tokens or 0) + request.room or _DEFAULT_MAX_TOKENS + thinking_room * thinks
        decoding = Decoding(
            max_tokens=min(limit, self.context - len(prompt)),
            stop=request.stop,
            temperature=request.temperature or 0.0,
            top_p=1.0 if request.top_p is None else request.top_p,
            top_k=request.top_k or 0,
            # One seed must not give every prompt the same draws.
            seed=hash((seed, *prompt)) if request.temperature else 0,
            longest_loop=_longest_loop(request),
        )
        drafter = Drafter(request.turns, self.chat)
        return Job(prompt, decoding, self.chat.end_ids, decode, shared, drafter, request.rank)


def _longest_loop(request: ChatRequest) -> int | None:
    """A word such as "aaaaaaaa" has a true reply that repeats, for up to three tokens per byte of its question."""
    if not request.ends_loops or request.temperature:  # sampling can leave a loop
        return None
    question = request.without_prefill().turns[-1]["content"]
    return max(48, 3 * len(question.encode()))
