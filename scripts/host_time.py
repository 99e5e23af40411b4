"""The engine's own time for the published rows under CUDA's settings, with the model's arithmetic left out."""

import tempfile
import threading
import time
from types import SimpleNamespace
from typing import Any

import torch
import transformers

import tocad
from scripts.replay import Call, dictate, published_rows, replay
from tocad.models.local.batcher import Batcher
from tocad.models.local.checkpoint import find_checkpoint
from tocad.models.local.token_cache import TokenCache
from tocad.models.local.tree_decoder import TreeDecoder
from tocad.models.settings import DEFAULT_MODEL

_ROWS_AT_ONCE, _SLOTS, _DRAFT_ROOM = 512, 131_072, 512


class _NoArithmetic:
    """It lies on the meta device, which the engine treats as it does a GPU, and which computes nothing."""

    config = transformers.AutoConfig.for_model("llama")

    def __init__(self) -> None:
        self.scored = 0

    def get_input_embeddings(self) -> Any:
        return SimpleNamespace(weight=torch.empty(0, device="meta"))

    def __call__(self, *, logits_to_keep: Any, tree_step: Any, **_inputs: Any) -> Any:
        self.scored += sum(block.queries.numel() * block.slots.shape[-1] for block in tree_step.blocks)
        return SimpleNamespace(logits=torch.zeros(1, len(logits_to_keep), 1))


def host_seconds() -> float:
    tokenizer = transformers.AutoTokenizer.from_pretrained(find_checkpoint(DEFAULT_MODEL).folder)
    config = transformers.AutoConfig.for_model(
        "llama", hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
    )
    config.max_position_embeddings = 8192
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        backend = tocad.load_lm(folder, dtype="float32").engine.backend
        backend.load()
    decoder = TreeDecoder(model := _NoArithmetic(), TokenCache(_SLOTS, torch.bfloat16))
    decoder.draft_room = _DRAFT_ROOM
    batcher = backend.loaded.batcher = Batcher([decoder], _ROWS_AT_ONCE)
    rows, submit, mine = published_rows(), batcher.submit, threading.local()
    replies = {call.id: backend.loaded.chat.encode_text(call.reply) for row in rows for call in row}

    def submit_dictated(job: Any) -> None:
        dictate(job, mine.reply)
        submit(job)

    def ask(call: Call) -> None:
        mine.reply = replies[call.id]
        assert backend.complete(call.request).text == call.reply

    batcher.submit = submit_dictated  # type: ignore[method-assign]
    started = time.perf_counter()
    calls = replay(rows, ask, _ROWS_AT_ONCE)
    seconds = time.perf_counter() - started
    steps = batcher.full.steps + batcher.nearly_empty.steps
    print(
        f"{calls:,} calls, {batcher.tokens_computed:,} tokens, {steps} steps, {model.scored / 1e6:,.0f} M pairs scored"
    )
    return seconds


if __name__ == "__main__":
    print(f"{host_seconds():.2f}")
