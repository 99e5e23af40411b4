"""The record of one row's model calls, on our LMs and on any other, and playing such a record back."""

import copy
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NotRequired

import dspy
from dspy import lm15
from dspy.clients.requests import build_request
from dspy.utils.callback import BaseCallback
from typing_extensions import TypedDict

from tocad.files import digest
from tocad.models.backend import Finish, Reply, Turn, without_system_role
from tocad.models.cache import Exchange
from tocad.models.describe import fingerprint, our_engine
from tocad.models.meter import SharedClock, now
from tocad.models.turns import NOT_TEXT, chat_turns, options_of, reply_from, response_from

_FINISHES: dict[str, Finish] = {"length": "length", "content_filter": "filtered", "error": "aborted"}


class Call(TypedDict):
    """docs/formats.md explains each field."""

    id: str
    stage: str | None
    lm: str
    prompt: str | None
    question: str
    options: dict[str, Any] | None
    reply: str
    finish: Finish
    truncated: bool
    tokens_in: int | None
    tokens_out: int | None
    tokens_cached: NotRequired[int]
    tokens_stored: NotRequired[int]
    seconds: float
    made: NotRequired[str | None]
    ran_with: NotRequired[dict[str, Any]]
    cached: bool
    served_by: str | None


Prompts = dict[str, list[Turn]]
"""Messages by id, with the last one's text left out, since calls share all but that."""
Playback = Callable[[str, list[Turn], dict[str, Any]], Call | None]
"""From an LM's name in the record, the messages and the options to the recorded call, if there is one."""


def messages_of(call: Call, prompts: Prompts) -> list[Turn] | None:
    if call["prompt"] is None or call["prompt"] not in prompts:
        return None
    *shared, last = prompts[call["prompt"]]
    return [*shared, {**last, "content": call["question"]}]


class CallLog(BaseCallback):
    """Our engine adds its own calls. Those to other LMs arrive through DSPy's callbacks."""

    _clock = SharedClock()

    def __init__(
        self,
        lm: Any,
        predictor_names: dict[int, str],
        *,
        row: object = None,
        repeat: int = 0,
        playback: Playback | None = None,
    ) -> None:
        """`lm` is the run's. `row` is any value that tells this row's samples from another's."""
        self.calls: list[Call] = []
        self.prompts: Prompts = {}
        self.errors: list[BaseException] = []
        """Of the calls that failed for good, whether or not the program caught them."""
        self.repeat, self.playback = repeat, playback
        self.left_the_record = False
        """Whether a program that is played back asked something new."""
        self._lm, self._predictor_names, self._row = lm, predictor_names, row
        self._draws: Counter[str] = Counter()
        self._open: dict[str, tuple[Any, lm15.Request, float]] = {}

    @contextmanager
    def recording(self, *, other_lms: bool = True) -> Iterator[None]:
        """DSPy's settings carry the log, so it follows a program into `dspy.Parallel` and `acall`.

        Each row gets a trace of its own: modules such as `dspy.BestOfN` need one, and a shared one would grow.
        """
        watching = [self] if other_lms else []  # any callback makes DSPy inspect each call's arguments
        with dspy.context(tocad_log=self, trace=[], callbacks=[*dspy.settings.callbacks, *watching]):
            yield

    def seed_for(self, turns: list[Turn], own_seed: int | None, model_seed: int) -> int:
        """For a sampled call: new for each row, repeat and draw, and the same when the row is run again."""
        if own_seed is not None:
            return own_seed if self.repeat == 0 else _as_seed([own_seed, self.repeat])
        self._draws[prompt := digest(turns)] += 1
        return _as_seed([model_seed, self._row, self.repeat, prompt, self._draws[prompt]])

    def add(self, lm: Any, turns: list[Turn], options: dict[str, Any], exchange: Exchange) -> None:
        """Here and below, one of our engines may stand for its LM."""
        reply = exchange.reply
        *shared, last = without_system_role(turns) if reply.system_merged else turns
        prompt = [*shared, {**last, "content": ""}]
        self.prompts[prompt_id := digest(prompt)] = prompt
        self.calls.append(
            Call(
                id=exchange.id,
                stage=self._stage(),
                lm=self._name_of(lm),
                prompt=prompt_id,
                question=last["content"],
                options=options,
                reply=reply.text,
                finish=reply.finish,
                truncated=reply.finish in ("length", "thinking"),
                tokens_in=reply.tokens_in,
                tokens_out=reply.tokens_out,
                tokens_cached=reply.tokens_cached,
                tokens_stored=reply.tokens_stored,
                seconds=exchange.seconds,
                made=exchange.made,
                ran_with=reply.ran_with,
                cached=exchange.cached,
                served_by=reply.served_by or (None if lm.model == self._lm.model else lm.model),
            )
        )

    def played_back(self, lm: Any, turns: list[Turn], options: dict[str, Any]) -> Reply:
        assert self.playback
        if (call := self.playback(self._name_of(lm), turns, options)) is None:
            self.left_the_record = True
            raise LookupError("no such call was recorded")
        self.calls.append({**call, "stage": self._stage(), "options": options})
        return Reply(call["reply"], call["finish"], call["tokens_in"], call["tokens_out"])

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if our_engine(instance):
            return
        if getattr(instance, "_cache_responses", True):
            instance._cache_responses = _OutsideOfRows()
        request = _as_request(instance, inputs["prompt"], inputs["options"])
        self._open[call_id] = (instance, request, self._clock.read(joining=1))

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if exception:
            self.errors.append(exception)
        if call_id in self._open:
            lm, request, started = self._open.pop(call_id)
            seconds = round(self._clock.read(joining=-1) - started, 5)
            if not exception:
                exchange = Exchange(uuid.uuid4().hex[:12], _as_reply(outputs), seconds, made=now())
                self.add(lm, chat_turns(request), options_of(request), exchange)

    def _name_of(self, lm: Any) -> str:
        own = fingerprint(lm)
        return str(lm.model) if own == fingerprint(self._lm) else f"{lm.model} #{own[:8]}"

    def _stage(self) -> str | None:
        caller = (dspy.settings.caller_modules or [None])[-1]
        label = vars(caller).get("label") if caller is not None else None
        return label if isinstance(label, str) else self._predictor_names.get(id(caller))


class _OutsideOfRows:
    """Turns DSPy's cache off for an LM, but only inside a row: its key leaves out the server and the weights."""

    def __bool__(self) -> bool:
        return dspy.settings.get("tocad_log") is None


def stand_in(lm: Any) -> Any:
    """A twin of `lm` that answers from the row's playback. Our own LMs do that themselves."""
    if our_engine(lm):
        return lm

    class StandIn(type(lm)):  # type: ignore[misc]
        def __call__(self, prompt: Any = None, **options: Any) -> Any:
            request, original = _as_request(self, prompt, options), copy.copy(self)
            original.__class__ = type(lm)
            reply = dspy.settings.tocad_log.played_back(original, chat_turns(request), options_of(request))
            return [reply.text] if isinstance(prompt, str) else response_from(request.model, reply)

        async def acall(self, prompt: Any = None, **options: Any) -> Any:
            return self(prompt, **options)

    twin = copy.copy(lm)
    twin.__class__ = StandIn
    return twin


def _as_request(lm: Any, prompt: Any, options: dict[str, Any]) -> lm15.Request:
    asked = options.get("request") if prompt is None else prompt
    return asked if isinstance(asked, lm15.Request) else build_request(lm, asked, options)


def _as_reply(outputs: Any) -> Reply:
    if not isinstance(outputs, lm15.Response):  # `lm("text")` gives a list of texts, without their usage
        return Reply(outputs[0] if isinstance(outputs[0], str) else NOT_TEXT)
    return reply_from(outputs, _FINISHES.get(outputs.finish_reason, "stop"))


def _as_seed(value: object) -> int:
    return int(digest(value), 16) % 2**31  # some servers take no more
