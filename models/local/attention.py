"""Attention over a prefix tree, plugged into stock transformers models.

A step's tokens are packed into one row. Each writes its key and value to its own slot, then attends
to its ancestors' slots. `blocks` says which tokens attend together.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

from tocad.models.local.blocks import Block
from tocad.models.local.token_cache import TokenCache

NAME = "tocad_tree"
_CORE_CACHE = 2**21  # bytes
# What `_attend` applies, and what models pass along without meaning it for attention. Any other may change a score.
_KNOWN_OPTIONS = {
    *("scaling", "softcap", "sliding_window", "dropout", "is_causal"),
    *("position_ids", "cache_position", "use_cache", "return_dict", "logits_to_keep"),
    *("output_attentions", "output_hidden_states", "output_router_logits"),
}


class UnknownAttention(Exception):
    """The model asks for something that `_attend` would leave out."""


@dataclass
class Step:
    cache: TokenCache
    slots: Tensor
    blocks: list[Block]


class _Window(NamedTuple):
    """Stands in for the mask that a model builds for a layer, of which the tree needs only the reach."""

    size: int | None


def _attend(
    layer: Any, query: Tensor, key: Tensor, value: Tensor, window: _Window, *, tree_step: Step, **options: Any
) -> tuple[Tensor, None]:
    if unknown := [name for name in options.keys() - _KNOWN_OPTIONS if options[name] is not None]:
        raise UnknownAttention(unknown[0])
    _, heads, tokens, size = query.shape
    key_heads, device = key.shape[1], query.device  # a large model's layers lie on several devices
    cache = tree_step.cache.write(layer, tree_step.slots.to(device), torch.cat([key[0], value[0]], -1).transpose(0, 1))
    result = query.new_zeros(tokens, heads, value.shape[-1])
    dtype = tree_step.cache.read_as or query.dtype
    for block in tree_step.blocks:
        rows, slots, groups = block.queries.to(device).flatten(), block.slots.to(device).flatten(), len(block.queries)
        # Query heads that share a key head become extra rows, so keys are never repeated.
        queries = query[0].index_select(1, rows).to(dtype).unflatten(1, (groups, -1)).transpose(0, 1)
        queries = queries.reshape(groups, key_heads, -1, size)
        mask = block.mask(window.size, heads // key_heads, dtype, device)
        at_once, parts = _heads_at_once(cache, len(slots), dtype), []
        for its_queries, its_cache in zip(queries.split(at_once, 1), cache.split(at_once, 1), strict=True):
            read = _widen(its_cache.index_select(0, slots), dtype).unflatten(0, (groups, -1)).transpose(1, 2)
            parts.append(_mix(its_queries, read[..., :size], read[..., size:], mask, options))
        mixed = torch.cat(parts, 1).to(result.dtype)
        result[rows] = mixed.reshape(groups, heads, -1, mixed.shape[-1]).transpose(1, 2).flatten(0, 1)
    return result[None], None


def _heads_at_once(cache: Tensor, slots: int, dtype: torch.dtype) -> int:
    """A CPU waits for memory unless the keys and values that it gathers stay in its cores' own caches."""
    _, key_heads, width = cache.shape
    if cache.device.type != "cpu":
        return key_heads
    return torch.get_num_threads() * max(1, _CORE_CACHE // (slots * width * dtype.itemsize))


def _widen(stored: Tensor, dtype: torch.dtype) -> Tensor:
    # PyTorch has vector code for half to float and float to double, but none for half to double.
    return stored.float().double() if dtype == torch.float64 and stored.dtype != dtype else stored.to(dtype)


def _mix(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, options: dict[str, Any]) -> Tensor:
    scale, cap = options.get("scaling"), options.get("softcap")
    if cap is None:
        return scaled_dot_product_attention(queries, keys, values, mask, scale=scale)
    # Gemma 2 squashes its scores, which no fused kernel of PyTorch's does.
    scores = queries @ keys.mT * (scale or queries.shape[-1] ** -0.5)
    wide = torch.promote_types(scores.dtype, torch.float32)
    return torch.softmax(torch.tanh(scores / cap) * cap + mask, -1, dtype=wide).to(values.dtype) @ values


AttentionInterface.register(NAME, _attend)
AttentionMaskInterface.register(NAME, lambda local_size=None, **_: _Window(local_size))
