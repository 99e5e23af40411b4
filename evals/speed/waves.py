"""Running programs on an engine that answers a list of requests at a time, in the order that suits it best."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import dspy
from dspy.utils.exceptions import LMError

from tocad.evals.harness.metric import exact_match
from tocad.evals.harness.scoring import Item, run_row
from tocad.files import digest
from tocad.models.backend import ChatRequest, OfflineBackend, Reply
from tocad.models.load import build_lm
from tocad.models.providers import OPENAI
from tocad.models.settings import ModelSettings

Answer = Callable[[list[ChatRequest]], list[Reply]]


@dataclass
class Outcome:
    seconds: float = 0.0
    correct: int = 0
    replies: dict[str, Reply] = field(default_factory=dict)
    """By `key_of` their request."""


def key_of(request: ChatRequest) -> str:
    return digest([request.turns, request.max_tokens, request.temperature, request.seed])


def run_in_waves(items: Sequence[Item], answer: Answer) -> Outcome:
    """Run each row until it must wait, answer all calls that are waiting, and begin again. Only `answer` is timed."""
    outcome = Outcome()
    backend = _Answered(outcome.replies)
    lm = build_lm(ModelSettings(f"{OPENAI}waves"), backend)
    while items:
        waiting = []
        for item in items:
            backend.missed = False
            try:
                with dspy.context(lm=lm, disable_history=True, tocad_gathers_questions=True):
                    record, _ = run_row(item)
            except LMError:
                if not backend.missed:
                    raise
            if backend.missed:  # whether or not the program caught that
                waiting.append(item)
                continue
            example = dspy.Example(task=item.row["task"], answer=item.entry.expected(item.row))
            outcome.correct += exact_match(example, dspy.Prediction(answer=record and record["answer"]))
        # Like prompts side by side, which suits every engine's prefix cache.
        wave = sorted(backend.wanted.values(), key=lambda request: [turn["content"] for turn in request.turns])
        started = time.perf_counter()
        outcome.replies.update(zip(map(key_of, wave), answer(wave), strict=True))
        outcome.seconds += time.perf_counter() - started
        items, backend.wanted = waiting, {}
    return outcome


class _Answered(OfflineBackend):
    """A backend that gives the replies that it has, and notes the requests for which it has none."""

    def __init__(self, replies: dict[str, Reply]) -> None:
        super().__init__()
        self.wanted: dict[str, ChatRequest] = {}
        self.missed = False
        self._replies = replies

    def complete(self, request: ChatRequest) -> Reply:
        if (key := key_of(request)) not in self._replies:
            self.wanted[key], self.missed = replace(request, cancelled=bool), True
            raise LookupError("not answered yet")
        return self._replies[key]
