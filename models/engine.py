"""The engine behind our `dspy.LM`s. It puts the cache and the meter above a backend."""

import threading
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import dspy
from dspy import lm15

from tocad.errors import Cancelled, ToCADError
from tocad.extras import need_local_extra
from tocad.files import digest
from tocad.models.backend import Backend, ChatRequest, OfflineBackend, Reply
from tocad.models.cache import Exchange, ReplyCache
from tocad.models.meter import Budget, SharedClock, now
from tocad.models.providers import provider_of
from tocad.models.secrets import has_hidden_parts, hidden, shown_url
from tocad.models.settings import ModelSettings
from tocad.models.turns import chat_turns, is_text, options_of, response_from
from tocad.threads import cancellation, in_thread

_NOT_APPLIED = (
    "response_format",
    "logprobs",
    "probabilities",
    "tool_choice",
    "service_tier",
    "user_id",
    "store",
    "cache",
)
_RETRIES = 5  # DSPy waits 1, 2, 4, 8 and 16 seconds, or as long as Retry-After says
_CALLS_AT_ONCE = 256
_LEAST_LIMIT = 16  # tokens; Azure refuses fewer


class LM(dspy.LM):
    """`cache` here means the engine's cache. DSPy's own stays off: its key leaves out the server and the weights."""

    def __call__(self, prompt: Any = None, *, cache: bool | None = None, **options: Any) -> Any:
        with self._caching(cache):
            return super().__call__(prompt, cache=False, **options)

    async def acall(self, prompt: Any = None, *, cache: bool | None = None, **options: Any) -> Any:
        with self._caching(cache):
            return await super().acall(prompt, cache=False, **options)

    def _caching(self, cache: bool | None) -> Any:
        is_wanted = self.cache if cache is None else cache
        return dspy.context(tocad_uses_cache=is_wanted and dspy.settings.get("tocad_uses_cache", True))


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
        # A local model's scheduler keeps its own queue, in the order of the rows.
        most_calls = settings.concurrency or (_CALLS_AT_ONCE if settings.is_remote else None)
        self._slots = threading.Semaphore(most_calls) if most_calls else nullcontext()
        self._seen_thinking = self._asked_if_it_thinks = False
        self._alive[digest(self.dump_state())] = self

    @property
    def concurrency(self) -> int:
        return self.settings.concurrency or self.backend.concurrency

    @property
    def adaptations(self) -> frozenset[str]:
        return self.backend.adaptations | ({"room for reasoning"} if self._seen_thinking else set())

    @property
    def model(self) -> str:
        return self.settings.name

    @cached_property
    def fingerprint(self) -> str:
        """Of all that changes its replies, but for a request's own options. What a server lists is only hearsay."""
        identity = self.backend.identity | ({"revision": None} if self.settings.is_remote else {})
        settings = self.settings
        return digest([settings.name, identity, settings.reasoning, settings.max_tokens, settings.extra_body])

    def new_lm(self) -> LM:
        # Left to itself, DSPy would send an `openai/` name's fine-tuning data to OpenAI, whatever the server.
        engines = {"engine": self, "async_engine": AsyncEngine(self)}
        return LM(self.settings.name, **engines, num_retries=_RETRIES, provider=dspy.Provider())

    def complete(self, request: lm15.Request) -> lm15.Response:
        if request.model != self.settings.name:
            raise ToCADError(f"this LM runs {self.settings.name}, not {request.model}: load that with tocad.load_lm")
        chat, log = self._chat_request(request), dspy.settings.get("tocad_log")
        if log is None:
            return response_from(request.model, self._exchange(chat).reply)
        if chat.is_sampled:
            chat = replace(chat, seed=log.seed_for(chat.turns, chat.seed, self.settings.seed))
            request = replace(request, config=replace(request.config, seed=chat.seed))
        options = options_of(request)
        if log.playback:
            return response_from(request.model, log.played_back(self, chat.turns, options))
        exchange = self._exchange(chat, log.repeat)
        log.add(self, chat.turns, options, exchange)
        return response_from(request.model, exchange.reply)

    def stream(self, request: lm15.Request) -> Iterator[Any]:
        """For `dspy.streamify`. The reply comes in one piece."""
        yield from lm15.response_to_events(self.complete(request))

    def _exchange(self, chat: ChatRequest, repeat: int = 0) -> Exchange:
        if (chat.is_sampled and chat.seed is None) or dspy.settings.get("tocad_uses_cache") is False:
            return self._ask(chat)
        identity = [self.settings.name, self.backend.identity, self.settings.max_tokens, chat.identity()]
        # A server may answer even a greedy request otherwise each time, which is what repeats measure.
        key = digest([*identity, repeat] if self.settings.is_remote else identity)
        # A server cannot prove its weights, so unless the user vouches for it, its replies last for one run.
        cache = self.cache if self.cache.remembers else dspy.settings.get("tocad_run_cache", self.cache)
        return cache.once(key, lambda: self._ask(chat), chat.cancelled)

    def _chat_request(self, request: lm15.Request) -> ChatRequest:
        turns, config = chat_turns(request), request.config
        if not is_text(request):
            raise ToCADError("this LM takes text only: no images, audio or native tool calls")
        if unsupported := [name for name in _NOT_APPLIED if getattr(config, name) is not None]:
            raise ToCADError(f"this LM cannot apply {unsupported[0]}: use DSPy's own LM, or a server's extra_body")
        effort = config.reasoning.effort if config.reasoning else self.settings.reasoning
        is_our_step, is_remote = bool(dspy.settings.get("tocad_is_our_step")), self.settings.is_remote
        is_our_limit = is_our_step and config.max_tokens and not self.settings.max_tokens
        chat = ChatRequest(
            turns,
            max_tokens=max(config.max_tokens, _LEAST_LIMIT) if is_our_limit else config.max_tokens,
            temperature=config.temperature,
            top_p=config.top_p,
            top_k=config.top_k,
            stop=config.stop,
            seed=config.seed,
            frequency_penalty=config.frequency_penalty,
            presence_penalty=config.presence_penalty,
            reasoning="none" if effort == "off" else effort,
            extra_body={**(self.settings.extra_body or {}), **(config.extensions or {})},
            ends_loops=is_our_step and not is_remote,
            rank=dspy.settings.get("tocad_rank") or 0,
            cancelled=cancellation(),
        )
        return chat if chat.reasoning == "none" else chat.without_prefill()  # it would stand where thinking does

    def _ask(self, request: ChatRequest) -> Exchange:
        """Call the backend. If thinking turns out to use up a tight limit, ask again with room for it."""
        self.backend.load()
        may_add_room = bool(request.max_tokens) and not self.settings.max_tokens  # the user's limit includes thinking
        roomy = may_add_room and (self._seen_thinking or request.reasoning != "none")
        reply, seconds = self._metered(request, roomy=roomy)
        while reply.needs_room or (may_add_room and not roomy and self._ran_out_thinking(reply, request)):
            roomy = True
            again, more_seconds = self._metered(replace(request, least_room=reply.needs_room), roomy=True)
            tokens_in, tokens_out = _sum(reply.tokens_in, again.tokens_in), _sum(reply.tokens_out, again.tokens_out)
            reply, seconds = replace(again, tokens_in=tokens_in, tokens_out=tokens_out), seconds + more_seconds
        return Exchange(uuid.uuid4().hex[:12], reply, round(seconds, 5), made=now())

    def _ran_out_thinking(self, reply: Reply, request: ChatRequest) -> bool:
        may_think_unseen = self.settings.is_remote and self.backend.thinking_room and not self._asked_if_it_thinks
        if reply.finish == "length" and may_think_unseen:
            # Thinking that the server's template opened shows only at its closing tag. An easy question gets there.
            easy = replace(request, turns=[{"role": "user", "content": "Say OK."}], stop=())
            if self._metered(easy, roomy=True)[0].thought:
                self._seen_thinking = True
            self._asked_if_it_thinks = True
        if reply.finish == "thinking":
            self._seen_thinking = True
        return self._seen_thinking and reply.finish in ("length", "thinking")

    def _metered(self, request: ChatRequest, *, roomy: bool) -> tuple[Reply, float]:
        guess_in = sum(len(turn["content"].encode()) // 2 + 8 for turn in request.turns)  # spaced letters: 2 bytes each
        # A request without a limit needs none, unless a budget must hold.
        wanted = self.backend.thinking_room * (roomy if request.max_tokens else self.budget.caps_tokens)
        needed = guess_in + (request.max_tokens or 1)
        with self._slots, self.budget.reserve(needed, spare=wanted) as room:
            if request.cancelled():
                raise Cancelled
            started = self._clock.read(joining=1)
            try:
                reply = self.backend.complete(replace(request, room=room))
            finally:
                seconds = self._clock.read(joining=-1) - started
            # A server that reports no usage must still count against the cap.
            tokens_out = reply.tokens_out or len(reply.text) // 2
            self.budget.charge(reply.tokens_in or guess_in, tokens_out, expected=needed + room)
        if reply.finish == "aborted":
            raise Aborted(f"the server aborted the reply, which ended in {reply.ending!r:.80}")
        if reply.finish in ("length", "thinking") and room < wanted:
            raise self.budget.spent_error()  # the budget cut it off, so it says nothing of the model
        return reply, seconds

    # Copies, pickles and saved programs hold a model by name, never its weights, its key or other secrets.

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine.load_state, (self.dump_state(),)

    def dump_state(self) -> dict[str, Any]:
        return _state_of(self.settings)

    @classmethod
    def load_state(cls, state: dict[str, Any]) -> "Engine":
        """Every predictor of a saved program names its LM. They share one engine, and so one copy of the weights."""
        settings = ModelSettings(**state)
        backend = _Forgotten() if has_hidden_parts([settings.base_url, settings.extra_body]) else None
        return cls._alive.get(digest(_state_of(settings))) or cls(settings, backend)


class AsyncEngine:
    """Lets `await lm.acall(...)` use the blocking engine."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    async def complete(self, request: lm15.Request) -> lm15.Response:
        return await in_thread(lambda: self._engine.complete(request))

    async def stream(self, request: lm15.Request) -> AsyncIterator[Any]:
        for event in lm15.response_to_events(await self.complete(request)):
            yield event

    def dump_state(self) -> dict[str, Any]:
        return self._engine.dump_state()

    @classmethod
    def load_state(cls, state: dict[str, Any]) -> "AsyncEngine":
        return cls(Engine.load_state(state))


class _Forgotten(OfflineBackend):
    """Of a saved LM whose settings were not all stored. The program still loads, and can be given another."""

    def complete(self, request: ChatRequest) -> Reply:
        raise ToCADError(
            "this LM was saved without the texts in its extra_body and its URL's path, which may be secret: "
            "make it again with tocad.load_lm, and give it to program.set_lm"
        )


def _state_of(settings: ModelSettings) -> dict[str, Any]:
    state = {name: value for name, value in asdict(settings).items() if name != "api_key"}
    if has_hidden_parts([settings.base_url, settings.extra_body]):
        return state
    return state | {
        "base_url": settings.base_url and shown_url(settings.base_url),
        "extra_body": hidden(settings.extra_body),
    }


def _backend_for(settings: ModelSettings) -> Backend:
    if provider := provider_of(settings.name):
        from tocad.models.server.backend import ServerBackend

        return ServerBackend(provider, settings)

    need_local_extra()

    from tocad.models.local.checkpoint import find_checkpoint

    checkpoint = find_checkpoint(settings.name, settings.revision)  # before the slow import of torch

    from tocad.models.local.backend import LocalBackend

    return LocalBackend(checkpoint, settings)


def _sum(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first + second
