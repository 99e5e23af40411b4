"""Attention over a prefix tree, plugged into stock transformers models.

A step's tokens are packed into one row. Each writes its key and value to its own slot, then attends
to its ancestors' slots. Sequences that share a prefix form a block, which reads that prefix once.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from tocad.models.local.prefix_tree import Node

NAME = "tocad_tree"
_READ_COST = 8  # reading a slot costs about as much as eight queries attending to it


@dataclass
class Run:
    """The last `count` nodes of `path` are computed in this step, from packed index `start`."""

    path: list[Node]
    start: int
    count: int
    slots: Any = field(init=False)

    def __post_init__(self) -> None:
        self.slots = np.fromiter((node.slot for node in self.path), np.int64, len(self.path))


class Block:
    """Some queries, the slots that any of them reads, and who may read which."""

    def __init__(self, runs: list[Run], device: torch.device) -> None:
        slots, columns = np.unique(np.concatenate([run.slots for run in runs]), return_inverse=True)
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
        self._masks: dict[int | None, Tensor] = {}

    def mask(self, window: int | None, groups: int, dtype: torch.dtype) -> Tensor:
        if window not in self._masks:
            hidden = self._distance < 0
            if window:
                hidden |= self._distance >= window
            mask = torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, float("-inf"))
            self._masks[window] = mask.repeat(groups, 1)[None, None]
        return self._masks[window]


@dataclass
class Step:
    cache: Tensor  # layers, slots, (key, value), key heads, head size
    slots: Tensor
    blocks: list[Block]


def plan_blocks(runs: list[Run], device: torch.device) -> list[Block]:
    """Put neighbours in the tree into one block while that is cheaper than keeping them apart."""
    overhead = 2_000 if device.type == "cpu" else 2_000_000  # of one more block, in query-slot pairs

    def cost(queries: int, slots: int) -> int:
        return (queries + _READ_COST) * slots + overhead

    groups: list[list[Run]] = []
    queries = slots = 0
    for run in sorted(runs, key=lambda run: run.slots.tobytes()):
        if groups:
            grown = slots + len(run.path) - _shared_length(run.slots, groups[-1][-1].slots)
            so_far, together = cost(queries, slots), cost(queries + run.count, grown)
            cheaper_than_alone = together <= so_far + cost(run.count, len(run.path))
            # Once the cost per query starts to rise, the block has passed its best size.
            if cheaper_than_alone and together / (queries + run.count) <= 1.02 * so_far / queries:
                groups[-1].append(run)
                queries, slots = queries + run.count, grown
                continue
        groups.append([run])
        queries, slots = run.count, len(run.path)
    return [Block(group, device) for group in groups]


def _shared_length(first: Any, second: Any) -> int:
    length = min(len(first), len(second))
    return int((first[:length] == second[:length]).sum())  # paths that part never meet again


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: None, *, tree_step: Step, **options: Any
) -> tuple[Tensor, None]:
    _, heads, tokens, size = query.shape
    key_heads = key.shape[1]
    groups = heads // key_heads
    cache = tree_step.cache[module.layer_idx]
    cache[tree_step.slots] = torch.stack([key[0], value[0]]).permute(2, 0, 1, 3).to(cache.dtype)
    result = query.new_empty(tokens, heads, size)
    for block in tree_step.blocks:
        keys, values = cache.index_select(0, block.slots).to(query.dtype).permute(1, 2, 0, 3)
        # Query heads that share a key head become extra rows, so keys are never repeated.
        queries = query[0].index_select(1, block.queries).view(1, key_heads, -1, size)
        mask = block.mask(options.get("sliding_window"), groups, query.dtype)
        mixed = scaled_dot_product_attention(queries, keys[None], values[None], mask, scale=options.get("scaling"))
        result[block.queries] = mixed.reshape(heads, -1, size).transpose(0, 1)
    return result[None], None


AttentionInterface.register(NAME, _attend)
