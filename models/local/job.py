"""One request while it is being generated, and how its next token is chosen."""

import random
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from transformers import TemperatureLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from tocad.thinking import first_stop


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

    def warpers(self) -> list[Any]:
        top_k = [TopKLogitsWarper(self.top_k)] if self.top_k else []
        top_p = [TopPLogitsWarper(self.top_p)] if self.top_p < 1 else []
        return [TemperatureLogitsWarper(self.temperature), *top_k, *top_p]


@dataclass(eq=False)
class Job:
    prompt: list[int]
    decoding: Decoding
    end_ids: frozenset[int]
    decode: Callable[[list[int]], str]
    shared: tuple[int, ...] = ()
    """The start of the prompt that later calls will have too, if it is worth keeping on disk."""
    drafter: Callable[[list[int], list[int]], list[int]] | None = None
    rank: int = 0
    longest_draft: int | None = None
    generated: list[int] = field(default_factory=list)
    truncated: bool = False
    reply: Future[str] = field(default_factory=Future)

    @property
    def tokens(self) -> list[int]:
        return self.prompt + self.generated

    def draft(self) -> list[int]:
        """A guess at the next tokens. A token that would end the reply needs no scores, so the guess stops there."""
        guess = self.drafter(self.prompt, self.generated) if self.drafter else []
        room = self.decoding.max_tokens - len(self.generated) - 1
        return list(takewhile(lambda token: token not in self.end_ids, guess[:room][: self.longest_draft]))

    def choose(self, logits: Tensor) -> int:
        """The next token. A draw depends on the seed and the position alone, not on the batch."""
        if self.decoding.is_greedy:
            return int(logits.argmax())
        scores = logits.float().cpu().double()[None]
        for warp in self.decoding.warpers():
            scores = warp(None, scores)
        totals = scores[0].softmax(-1).cumsum(0)
        draw = random.Random(f"{self.decoding.seed} {len(self.generated)}").random()
        return int(torch.searchsorted(totals, draw * totals[-1]))

    def append(self, token: int) -> None:
        """Take a token, and hand over the reply if it is the last."""
        self.generated.append(token)
        ended = token in self.end_ids
        full = len(self.generated) >= self.decoding.max_tokens or _loops(self.generated, self.decoding.longest_loop)
        if not (ended or full or self.decoding.stop):
            return
        text = self.decode(self.generated)
        stop = first_stop(text, self.decoding.stop)
        if ended or full or stop is not None:
            self.truncated = not ended and stop is None
            with suppress(InvalidStateError):  # it may have been cancelled meanwhile
                self.reply.set_result(text[:stop])

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):
            self.reply.set_exception(error)


def _loops(tokens: list[int], length: int | None) -> bool:
    """Whether the last `length` tokens are one cycle, four times or more."""
    if length is None or len(tokens) < length:
        return False
    ending = tokens[-length:]
    return any(ending[period:] == ending[:-period] for period in range(1, length // 4 + 1))
