"""Whether a server still has the model that gave some stored replies. It cannot be trusted to name its weights.

docs/commands.md gives the measurements behind the numbers here.
"""

import bisect
import contextvars
import hashlib
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

import dspy

from tocad.models.backend import Turn
from tocad.models.turns import request_from, text_of
from tocad.threads import cancellation

FIRST_ROUND, BOTH_ROUNDS = 16, 48
_TOLERATED_SHARE = 0.1  # batching alone changes a few replies, and changes them alike each time
_COMPARED_CHARACTERS = 400


@dataclass(frozen=True)
class Witness:
    """A stored call that can be made again."""

    turns: list[Turn]
    options: dict[str, Any]
    reply: str


class Witnesses:
    """A random sample of the calls that are offered to it, with the most telling first."""

    def __init__(self) -> None:
        self._ranked: list[tuple[tuple[bool, float], Witness]] = []

    def offer(self, reply_id: str, witness: Witness) -> bool:
        """Whether it was taken. A greedy reply is easier to repeat, and a longer one shows more of its model."""
        chance = int.from_bytes(hashlib.sha256(reply_id.encode()).digest()[:6]) / 2**48
        weight = min(len(witness.reply), 64) + 1
        rank = (witness.options.get("temperature") != 0, -(chance ** (1 / weight)))
        place = bisect.bisect_left(self._ranked, rank, key=lambda pair: pair[0])
        if place >= BOTH_ROUNDS or (place < len(self._ranked) and self._ranked[place][0] == rank):
            return False
        self._ranked.insert(place, (rank, witness))
        del self._ranked[BOTH_ROUNDS:]
        return True

    @property
    def chosen(self) -> list[Witness]:
        return [witness for _, witness in self._ranked]


def is_same_model(lm: Any, witnesses: Sequence[Witness], threads: int, extensions: Any = None) -> bool:
    """Ask the witnesses again, past every cache. `extensions` are the provider's own options, which none stores."""

    def ask(witness: Witness) -> str:
        with dspy.context(tocad_log=None, callbacks=[], disable_history=True, usage_tracker=None, send_stream=None):
            return text_of(lm(request_from(lm.model, witness.turns, witness.options, extensions), cache=False))

    def vote(witness: Witness) -> int:
        """0 if the reply is the same. Otherwise 1 if the stored one is the odd one of three, and -1 if a new one is.

        A server that samples gives at least as many of -1 as of 1, so those cancel out.
        """
        stored = witness.reply
        if (first := ask(witness)) == stored:
            return 0
        second = ask(witness)
        nearest = max(_likeness(stored, first), _likeness(stored, second))
        return 1 if first == second or _likeness(first, second) > nearest else -1

    def votes_of(some: Sequence[Witness]) -> list[int]:
        pool, over, outer = ThreadPoolExecutor(threads), threading.Event(), cancellation()
        try:
            with dspy.context(tocad_cancelled=lambda: over.is_set() or outer()):
                asked = [pool.submit(contextvars.copy_context().run, vote, witness) for witness in some]
            return [one.result() for one in asked]
        finally:
            over.set()  # after an error or Ctrl-C, the other calls are neither waited for nor retried
            pool.shutdown(wait=False, cancel_futures=True)

    votes = votes_of(witnesses[:FIRST_ROUND])
    if any(votes) and sum(votes) <= 0.75 * len(votes):  # neither clearly the same model, nor clearly another
        votes += votes_of(witnesses[FIRST_ROUND:])
    return bool(votes) and sum(votes) <= _TOLERATED_SHARE * len(votes)


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first[:_COMPARED_CHARACTERS], second[:_COMPARED_CHARACTERS], autojunk=False).ratio()
