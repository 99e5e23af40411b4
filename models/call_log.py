"""The record of a program's model calls, on our LMs and on any other."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypedDict

import dspy
from dspy.lm15 import Request, Response
from dspy.utils.callback import BaseCallback

from tocad.files import digest
from tocad.models.backend import Finish, Reply, Turn, without_system_role
from tocad.models.cache import Exchange
from tocad.models.describe import our_engine
from tocad.models.meter import SharedClock
from tocad.models.turns import NOT_TEXT, chat_turns

_FINISHES: dict[str, Finish] = {"length": "length", "content_filter": "filtered", "error": "aborted"}


class Call(TypedDict):
    id: str
    stage: str | None
    prompt: str
    """The id of the messages, less the last one's text, which is `question`."""
    question: str
    reply: str
    finish: Finish
    truncated: bool
    tokens_in: int | None
    tokens_out: int | None
    seconds: float
    cached: bool
    served_by: str | None


def messages_of(call: Call, prompts: dict[str, list[Turn]]) -> list[Turn]:
    *shared, last = prompts[call["prompt"]]
    return [*shared, {**last, "content": call["question"]}]


class CallLog(BaseCallback):
    """Our engine adds its own calls. Those to other LMs arrive through DSPy's callbacks."""

    _clock = SharedClock()

    def __init__(self, model: str, predictor_names: dict[int, str]) -> None:
        self.calls: list[Call] = []
        self.prompts: dict[str, list[Turn]] = {}
        self.errors: list[BaseException] = []
        """Of the calls that failed for good, whether or not the program caught them."""
        self._model, self._predictor_names = model, predictor_names
        self._open: dict[str, tuple[str, list[Turn], float]] = {}

    @contextmanager
    def recording(self, *, other_lms: bool = True) -> Iterator[None]:
        """DSPy's settings carry the log, so it follows a program into `dspy.Parallel` and `acall`."""
        watching = [self] if other_lms else []  # any callback makes DSPy inspect each call's arguments
        with dspy.context(tocad_log=self, callbacks=[*dspy.settings.callbacks, *watching]):
            yield

    def add(self, model: str, turns: list[Turn], exchange: Exchange) -> None:
        reply = exchange.reply
        *shared, last = without_system_role(turns) if reply.system_merged else turns
        prompt = [*shared, {**last, "content": ""}]
        self.prompts[prompt_id := digest(prompt)] = prompt
        caller = (dspy.settings.caller_modules or [None])[-1]
        label = vars(caller).get("label") if caller is not None else None
        self.calls.append(
            Call(
                id=exchange.id,
                stage=label if isinstance(label, str) else self._predictor_names.get(id(caller)),
                prompt=prompt_id,
                question=last["content"],
                reply=reply.text,
                finish=reply.finish,
                truncated=reply.finish in ("length", "thinking"),
                tokens_in=reply.tokens_in,
                tokens_out=reply.tokens_out,
                seconds=exchange.seconds,
                cached=exchange.cached,
                served_by=reply.served_by or (None if model == self._model else model),
            )
        )

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if our_engine(instance):
            return
        asked = inputs["prompt"] or inputs["options"].get("request")
        turns = chat_turns(asked) if isinstance(asked, Request) else [{"role": "user", "content": asked}]
        self._open[call_id] = (instance.model, turns, self._clock.read(joining=1))

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if exception:
            self.errors.append(exception)
        if call_id in self._open:
            model, turns, started = self._open.pop(call_id)
            seconds = round(self._clock.read(joining=-1) - started, 5)
            if not exception:
                self.add(model, turns, Exchange(uuid.uuid4().hex[:12], _as_reply(outputs), seconds))


def _as_reply(outputs: Any) -> Reply:
    if not isinstance(outputs, Response):  # `lm("text")` gives a list of texts, without their usage
        return Reply(outputs[0] if isinstance(outputs[0], str) else NOT_TEXT)
    finish, usage = _FINISHES.get(outputs.finish_reason, "stop"), outputs.usage
    if finish == "length" and usage.reasoning_tokens:
        finish = "thinking"
    text = "".join(part.text for part in outputs.message.parts if part.type == "text")
    return Reply(text, finish, usage.input_tokens, usage.output_tokens)
