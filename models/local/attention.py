"""Attention over a prefix tree, plugged into stock transformers models.

A step's tokens are packed into one row. Each writes its key and value to its own slot, then attends
to its ancestors' slots. Sequences that share a prefix form a block, which reads that prefix once.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface

from tocad.models.local.scheduler import Run
from tocad.models.local.token_cache import TokenCache

NAME = "tocad_tree"
_READ_COST = 8  # reading a slot costs about as much as eight queries attending to it


class _Reader(NamedTuple):
    run: Run
    slots: Any
    """Of the run's whole path, as an array."""


class Block:
    """Some queries, the slots that any of them reads, and who may read which."""

    def __init__(self, readers: list[_Reader], device: torch.device) -> None:
        runs = [reader.run for reader in readers]
        slots, columns = np.unique(np.concatenate([reader.slots for reader in readers]), return_inverse=True)
        # How far back each slot lies from each query; negative where it is no ancestor.
        distance = np.full((sum(run.count for run in runs), len(slots)), -1, np.int32)
        row = column = 0
        for run in runs:
            positions = np.arange(len(run.path))
            own = columns[column : column + len(positions)]
            distance[row : row + run.count, own] = positions[-run.count :, None] - positions
            row, column = row + run.count, column + len(positions)
        self.queries = torch.tensor([run.start + i for run in runs for i in range(run.count)], device=device)
        self.slots = torch.from_numpy(slots).to(device)
        self._distance = torch.from_numpy(distance).to(device)
        self._masks: dict[tuple[int | None, int], Tensor] = {}

    def mask(self, window: int | None, groups: int, dtype: torch.dtype) -> Tensor:
        if (window, groups) not in self._masks:
            hidden = self._distance < 0
            if window:
                hidden |= self._distance >= window
            mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, float("-inf"))
            self._masks[window, groups] = mask.repeat(groups, 1)[None, None]
        return self._masks[window, groups]


@dataclass
class Step:
    cache: TokenCache
    slots: Tensor
    blocks: list[Block]


def plan_blocks(runs: list[Run], device: torch.device) -> list[Block]:
    """Put neighbours in the tree into one block while that is cheaper than keeping them apart."""
    overhead = 2_000 if device.type == "cpu" else 2_000_000  # of one more block, in query-slot pairs

    def cost(queries: int, slots: int) -> int:
        return (queries + _READ_COST) * slots + overhead

    readers = [_Reader(run, np.fromiter((node.slot for node in run.path), np.int64, len(run.path))) for run in runs]
    groups: list[list[_Reader]] = []
    queries = slots = 0
    for reader in sorted(readers, key=lambda reader: reader.slots.tobytes()):
        run = reader.run
        if groups:
            grown = slots + len(run.path) - _shared_length(reader.slots, groups[-1][-1].slots)
            so_far, together = cost(queries, slots), cost(queries + run.count, grown)
            cheaper_than_alone = together <= so_far + cost(run.count, len(run.path))
            # Once the cost per query starts to rise, the block has passed its best size.
            if cheaper_than_alone and together / (queries + run.count) <= 1.02 * so_far / queries:
                groups[-1].append(reader)
                queries, slots = queries + run.count, grown
                continue
        groups.append([reader])
        queries, slots = run.count, len(run.path)
    return [Block(group, device) for group in groups]


def _shared_length(first: Any, second: Any) -> int:
    length = min(len(first), len(second))
    return int((first[:length] == second[:length]).sum())  # paths that part never meet again


class _Window(NamedTuple):
    """Stands in for the mask that a model builds for a layer, of which the tree needs only the reach."""

    size: int | None


def _attend(
    layer: Any, query: Tensor, key: Tensor, value: Tensor, window: _Window, *, tree_step: Step, **options: Any
) -> tuple[Tensor, None]:
    _, heads, tokens, size = query.shape
    key_heads, device = key.shape[1], query.device  # a large model's layers lie on several devices
    cache = tree_step.cache.write(layer, tree_step.slots.to(device), torch.cat([key[0], value[0]], -1).transpose(0, 1))
    result = query.new_empty(tokens, heads, value.shape[-1])
    dtype = tree_step.cache.read_as or query.dtype
    for block in tree_step.blocks:
        rows, slots = block.queries.to(device), block.slots.to(device)
        read = _widen(cache.index_select(0, slots), dtype).transpose(0, 1)
        # Query heads that share a key head become extra rows, so keys are never repeated.
        queries = query[0].index_select(1, rows).to(dtype).view(1, key_heads, -1, size)
        mask = block.mask(window.size, heads // key_heads, dtype).to(device)
        mixed = _mix(queries, read[None, ..., :size], read[None, ..., size:], mask, options)
        result[rows] = mixed.to(result.dtype).reshape(heads, len(rows), -1).transpose(0, 1)
    return result[None], None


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
