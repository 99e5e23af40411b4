"""The engine behind our `dspy.LM`s. It puts the cache and the meter above a backend."""

import uuid
from dataclasses import asdict, replace
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import dspy
from dspy import lm15

from tocad.errors import Cancelled, ToCADError
from tocad.files import digest
from tocad.models.backend import Backend, ChatRequest, Reply
from tocad.models.cache import Exchange, ReplyCache
from tocad.models.meter import Budget, SharedClock
from tocad.models.settings import ModelSettings
from tocad.models.turns import chat_turns, is_text
from tocad.threads import cancellation, in_thread

_DSPY_FINISHES = {"stop": "stop", "length": "length", "thinking": "length", "filtered": "content_filter"}


class Aborted(lm15.ServerError):
    """The server gave up on a reply. DSPy retries it, as any server error."""


class Engine:
    leaves_room_to_reason = True  # tells programs that they may set tight token limits
    _alive: ClassVar[WeakValueDictionary[str, "Engine"]] = WeakValueDictionary()

    def __init__(self, settings: ModelSettings, backend: Backend | None = None) -> None:
        self.settings, self.backend = settings, backend or _backend_for(settings)
        self.budget = Budget()
        self.cache = ReplyCache(on_disk=settings.cache, in_memory=settings.cache or not settings.is_remote)
        self._clock = SharedClock()
        self._seen_thinking = False
        self._alive[digest(self.dump_state())] = self

    @property
    def concurrency(self) -> int:
        return self.settings.concurrency or self.backend.concurrency

    @property
    def adaptations(self) -> frozenset[str]:
        return self.backend.adaptations | ({"room for reasoning"} if self._seen_thinking else set())

    def complete(self, request: lm15.Request) -> lm15.Response:
        chat = self._chat_request(request)
        if chat.temperature == 0 or chat.seed is not None:
            key = digest([self.settings.name, self.backend.identity, self.settings.max_tokens, chat.identity()])
            exchange = self.cache.once(key, lambda: self._ask(chat), chat.cancelled)
        else:
            exchange = self._ask(chat)
        if log := dspy.settings.get("tocad_log"):
            log.add(self.settings.name, chat.turns, exchange)
        reply = exchange.reply
        return lm15.Response(
            id=None,
            model=request.model,
            message=lm15.Message.assistant("" if reply.finish == "filtered" else reply.text),
            finish_reason=_DSPY_FINISHES[reply.finish],
            usage=lm15.Usage(input_tokens=reply.tokens_in, output_tokens=reply.tokens_out),
        )

    def _chat_request(self, request: lm15.Request) -> ChatRequest:
        turns, config = chat_turns(request), request.config
        if not is_text(request):
            raise ToCADError("this LM takes text only: no images, audio or native tool calls")
        effort = config.reasoning.effort if config.reasoning else self.settings.reasoning
        return ChatRequest(
            turns,
            max_tokens=config.max_tokens,
            temperature=config.temperature,
            top_p=config.top_p,
            top_k=config.top_k,
            stop=config.stop,
            seed=config.seed,
            frequency_penalty=config.frequency_penalty,
            presence_penalty=config.presence_penalty,
            reasoning="none" if effort == "off" else effort,
            extra_body={**(self.settings.extra_body or {}), **(config.extensions or {})},
            ends_loops=bool(dspy.settings.get("tocad_scoring")),  # a reply that is cut off has no answer to score
            cancelled=cancellation(),
        )

    def _ask(self, request: ChatRequest) -> Exchange:
        """Call the backend. If thinking turns out to use up a tight limit, ask again with room for it."""
        self.backend.load()
        may_add_room = bool(request.max_tokens) and not self.settings.max_tokens  # the user's limit includes thinking
        roomy = may_add_room and (self._seen_thinking or request.reasoning != "none")
        reply, seconds = self._metered(request, roomy=roomy)
        if reply.finish == "thinking" and may_add_room and not roomy:
            self._seen_thinking = True
            again, more_seconds = self._metered(request, roomy=True)
            tokens_in, tokens_out = _sum(reply.tokens_in, again.tokens_in), _sum(reply.tokens_out, again.tokens_out)
            reply, seconds = replace(again, tokens_in=tokens_in, tokens_out=tokens_out), seconds + more_seconds
        return Exchange(uuid.uuid4().hex[:12], reply, round(seconds, 5))

    def _metered(self, request: ChatRequest, *, roomy: bool) -> tuple[Reply, float]:
        guess_in = sum(len(turn["content"].encode()) // 2 + 8 for turn in request.turns)  # spaced letters: 2 bytes each
        # A request without a limit needs none, unless a budget must hold.
        wanted = self.backend.thinking_room * (roomy if request.max_tokens else self.budget.caps_tokens)
        with self.budget.reserve(guess_in + (request.max_tokens or 1), spare=wanted) as room:
            if request.cancelled():
                raise Cancelled
            started = self._clock.read(joining=1)
            try:
                reply = self.backend.complete(replace(request, room=room))
            finally:
                seconds = self._clock.read(joining=-1) - started
            # A server that reports no usage must still count against the cap.
            self.budget.charge(reply.tokens_in or guess_in, reply.tokens_out or len(reply.text) // 2)
        if reply.finish == "aborted":
            raise Aborted("the server aborted the reply")
        if reply.finish in ("length", "thinking") and room < wanted:
            raise self.budget.spent_error()  # the budget cut it off, so it says nothing of the model
        return reply, seconds

    # Copies, pickles and saved programs hold a model by name, never its weights or its key.

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine.load_state, (self.dump_state(),)

    def dump_state(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self.settings).items() if name != "api_key"}

    @classmethod
    def load_state(cls, state: dict[str, Any]) -> "Engine":
        """Every predictor of a saved program names its LM. They share one engine, and so one copy of the weights."""
        return cls._alive.get(digest(state)) or cls(ModelSettings(**state))


class AsyncEngine:
    """Lets `await lm.acall(...)` use the blocking engine."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def complete(self, request: lm15.Request) -> lm15.Response:
        return await in_thread(lambda: self._engine.complete(request))

    def dump_state(self) -> dict[str, Any]:
        return self._engine.dump_state()

    @classmethod
    def load_state(cls, state: dict[str, Any]) -> "AsyncEngine":
        return cls(Engine.load_state(state))


def _backend_for(settings: ModelSettings) -> Backend:
    if settings.is_remote:
        from tocad.models.server.backend import ServerBackend

        return ServerBackend(settings)

    from tocad.models.local.checkpoint import find_checkpoint

    checkpoint = find_checkpoint(settings.name)  # before the slow import of torch

    from tocad.models.local.backend import LocalBackend

    return LocalBackend(checkpoint, settings)


def _sum(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first + second
