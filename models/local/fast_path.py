"""Whether a model can take the fast path. It is tried, not looked up by name."""

from dataclasses import dataclass
from typing import Any

import torch

from tocad.models.local.attention import UnknownAttention
from tocad.models.local.blocks import layout_for
from tocad.models.local.devices import attention_kernels, free_memory, has_onednn, is_out_of_memory
from tocad.models.local.disk import PrefixFiles
from tocad.models.local.sampling import Overflow
from tocad.models.local.scheduler import Scheduler
from tocad.models.local.token_cache import TokenCache, bytes_per_slot
from tocad.models.local.tree_decoder import TreeDecoder, forward

_PLAIN_LAYERS = {"full_attention", "sliding_attention"}
_RECEIPT = ()  # kept as the empty prefix
_TRIAL_TEXTS = ([40, 41, 42, 43, 44], [40, 41, 50, 51], [60, 61, 62])  # token ids: two that part, and a stranger


class NoFastPath(Exception):
    """The message says why."""


@dataclass(eq=False)
class _Text:
    tokens: list[int]
    shared: tuple[int, ...] = ()
    rank: int = 0


def tree_decoder_for(model: Any, dtype: str, files: PrefixFiles | None) -> TreeDecoder:
    config = model.config.get_text_config()
    if others := other_layers(model):
        raise NoFastPath(f"it has {others} layers")
    cache_dtype = torch.float16 if dtype == "int8" else getattr(torch, dtype)
    if dtype == "int8" and config.model_type.startswith(("qwen2", "gemma")):
        cache_dtype = torch.float32  # their keys are too large for float16's precision
    # The order of attention's sums follows the batch. In float32 that moves the last bit, which the next
    # layer's 8-bit input can turn into a whole level, and so into another reply.
    read_as = torch.float64 if dtype == "int8" and has_onednn() else None
    # The trial takes three passes of the model, so one that was passed leaves a receipt: a slot of its cache.
    if (layers := files.read(_RECEIPT) if files else None) is None:
        _pass_trial(model, dtype, trial := TokenCache(128, cache_dtype, read_as))
        layers = [torch.zeros_like(one[:1]) for one in trial.layers]
        if files:
            files.write(_RECEIPT, layers)
    sizes = bytes_per_slot(layers)
    affordable = min(int(free_memory(device) * 0.4) // size for device, size in sizes.items())
    # Other programs need the main memory too. So past 8,192 tokens, the cache takes only a tenth of what is free.
    most = 131_072 if any(device.type == "cuda" for device in sizes) else min(32_768, max(8_192, affordable // 4))
    cache = TokenCache(max(1024, min(most, affordable)), cache_dtype, read_as, like=layers)
    return TreeDecoder(model, cache, _steady_length(config), files)


def _pass_trial(model: Any, dtype: str, cache: TokenCache) -> None:
    try:
        with attention_kernels():
            error = _trial_error(model, cache)
    except UnknownAttention as option:
        raise NoFastPath(f"its attention has an option that the engine lacks ({option})") from None
    except Exception as fault:  # any architecture may be behind this call
        if isinstance(fault, Overflow) or is_out_of_memory(fault):
            raise
        raise NoFastPath(f"its attention cannot be replaced ({type(fault).__name__})") from fault
    # In lower precision, rounding alone moves the scores by a few percent.
    tolerated = 1e-3 if is_full_precision(model, dtype) else 0.15
    if len(cache.layers) < model.config.get_text_config().num_hidden_layers or not error < tolerated:
        raise NoFastPath("its attention differs from the engine's")


def is_full_precision(model: Any, dtype: str) -> bool:
    """A quantized checkpoint's kernels may round, whatever the dtype."""
    return dtype == "float32" and getattr(model.config, "quantization_config", None) is None


def other_layers(model: Any) -> str:
    """The kinds of layer that are not plain attention, in words."""
    kinds = set(getattr(model.config.get_text_config(), "layer_types", None) or ()) - _PLAIN_LAYERS
    return " and ".join(sorted(kinds)).replace("_", " ")


@torch.inference_mode()
def _trial_error(model: Any, cache: TokenCache) -> float:
    """How far the tree's scores are from the model's own, on a step that reads an earlier step's cache."""
    scheduler: Scheduler[_Text] = Scheduler(cache.capacity)
    texts = [_Text(tokens[:-1]) for tokens in _TRIAL_TEXTS]
    device = model.get_input_embeddings().weight.device
    layout = layout_for(device)
    forward(model, cache, scheduler.plan(texts, cache.capacity), layout)
    for text, tokens in zip(texts, _TRIAL_TEXTS, strict=True):
        text.tokens = tokens
    ours = forward(model, cache, scheduler.plan(texts, cache.capacity), layout)[: len(texts)].float()
    longest = max(map(len, _TRIAL_TEXTS))  # one pass; padding at the end cannot reach the tokens before it
    padded = torch.tensor([tokens + [1] * (longest - len(tokens)) for tokens in _TRIAL_TEXTS], device=device)
    own = zip(model(padded, use_cache=False).logits, _TRIAL_TEXTS, strict=True)
    theirs = torch.stack([scores[len(tokens) - 1] for scores, tokens in own]).float()
    if not theirs.isfinite().all():
        raise Overflow(model.config.dtype)
    return float(((ours - theirs).std(-1) / theirs.std(-1)).max())


def _steady_length(config: Any) -> int | None:
    """Past this length, some position encodings change for all tokens, which a shared cache cannot follow."""
    rope = getattr(config, "rope_parameters", None) or {}
    ropes = [rope] if "rope_type" in rope else [each for each in rope.values() if isinstance(each, dict)]
    lengths = [one["original_max_position_embeddings"] for one in ropes if one.get("rope_type") == "longrope"]
    lengths += [config.max_position_embeddings for one in ropes if "dynamic" in one.get("rope_type", "")]
    return min(lengths, default=None)
