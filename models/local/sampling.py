"""Choosing tokens from scores: many rows at once, on the device that holds them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from tocad.errors import ToCADError, option

_ROWS_AT_ONCE = 32  # each takes a few megabytes, in float64


@dataclass(frozen=True)
class Decoding:
    """All that affects a reply. A model folder's own defaults, such as penalties, never do."""

    max_tokens: int
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    top_p: float = 1.0
    top_k: int = 0
    seed: int = 0
    longest_loop: int | None = None
    """A reply is cut off once it has gone round one cycle for so many tokens."""

    @property
    def is_greedy(self) -> bool:
        return self.temperature < 1e-5  # dividing by less can overflow


class Overflow(ToCADError):
    def __init__(self, dtype: torch.dtype) -> None:
        if_damaged = f"its weights may be damaged; try {option('dtype', 'float32')}"
        remedy = f"use {option('dtype', 'bfloat16')}" if dtype == torch.float16 else if_damaged
        super().__init__(f"the model's scores are not finite numbers in {str(dtype).removeprefix('torch.')}: {remedy}")


def choose(logits: Tensor, wanted: Sequence[tuple[Decoding, int]], dtype: torch.dtype) -> list[int]:
    """A token for each row, given its decoding and its place in its reply. A draw depends on those alone.

    `dtype` is the one that the model computes in.
    """
    top, best = logits.max(-1)
    tokens: list[int] = torch.where(top.isfinite(), best, -1).tolist()  # the one wait for the device
    if -1 in tokens:
        raise Overflow(dtype)
    sampled = defaultdict(list)
    for row, (decoding, _) in enumerate(wanted):
        if not decoding.is_greedy:
            sampled[decoding.temperature, decoding.top_k, decoding.top_p].append(row)
    for settings, rows in sampled.items():
        for some in (rows[first : first + _ROWS_AT_ONCE] for first in range(0, len(rows), _ROWS_AT_ONCE)):
            draws = [random.Random(f"{wanted[row][0].seed} {wanted[row][1]}").random() for row in some]
            for row, token in zip(some, _sample(logits, some, draws, *settings), strict=True):
                tokens[row] = token
    return tokens


def _sample(logits: Tensor, rows: list[int], draws: list[float], heat: float, top_k: int, top_p: float) -> list[int]:
    scores = (logits.cpu() if logits.is_mps else logits)[rows].double()  # MPS has no float64
    warpers: list[Any] = [TemperatureLogitsWarper(float(heat))]
    warpers += [TopKLogitsWarper(top_k)] if top_k else []
    warpers += [TopPLogitsWarper(top_p)] if top_p < 1 else []
    for warp in warpers:
        scores = warp(None, scores)
    totals = scores.softmax(-1).cumsum(-1)
    tokens: list[int] = torch.searchsorted(totals, totals.new_tensor(draws)[:, None] * totals[:, -1:])[:, 0].tolist()
    return tokens
