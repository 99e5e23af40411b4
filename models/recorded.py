"""The layer above every engine: it answers a repeated request once, and keeps a record of each call."""

import asyncio
import json
import sqlite3
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypedDict

import cachetools
import diskcache
import dspy
from dspy.lm15 import Request, Response

from tocad.errors import ToCADError
from tocad.files import cache_folder, digest
from tocad.models.messages import Turn, chat_turns, text_response
from tocad.models.meter import Budget, SharedClock


class Call(TypedDict):
    id: str
    """The same wherever one reply is reused, so that totals count it once."""
    stage: str | None
    question: str
    reply: str
    truncated: bool
    tokens_in: int
    tokens_out: int
    seconds: float
    cached: bool


_record: ContextVar[list[Call] | None] = ContextVar("tocad_calls", default=None)


@contextmanager
def recording() -> Iterator[list[Call]]:
    """Collect the calls that this thread makes."""
    calls: list[Call] = []
    token = _record.set(calls)
    try:
        yield calls
    finally:
        _record.reset(token)


class RecordedEngine:
    leaves_room_to_reason = True  # tells programs that they may set tight token limits

    def __init__(self, inner: Any, *, cache: bool, remember: bool = True) -> None:
        """`cache` keeps replies on disk; `remember` keeps recent ones in memory."""
        self.inner = inner
        self.budget = Budget()
        self._disk = _open_cache() if cache else None
        self._recent: cachetools.LRUCache[str, Call] | None = cachetools.LRUCache(20_000) if remember else None
        self._under_way: dict[str, Future[Call]] = {}
        self._lock = threading.Lock()
        self._clock = SharedClock()

    def __deepcopy__(self, memo: dict[int, Any]) -> "RecordedEngine":
        return self

    def complete(self, request: Request) -> Response:
        repeatable = request.config.temperature == 0 or request.config.seed is not None
        turns = chat_turns(request)
        call = self._once(request, turns) if repeatable else self._ask(request, turns)
        if (calls := _record.get()) is not None:
            caller = (dspy.settings.caller_modules or [None])[-1]
            calls.append({**call, "stage": getattr(caller, "label", None)})
        return text_response(
            request,
            call["reply"],
            truncated=call["truncated"],
            tokens_in=call["tokens_in"],
            tokens_out=call["tokens_out"],
        )

    def _once(self, request: Request, turns: list[Turn]) -> Call:
        key = digest([request.model, self.inner.identity, turns, request.config])
        mine: Future[Call] = Future()
        with self._lock:
            if self._recent is not None and key in self._recent:
                return self._recent[key]
            first = self._under_way.setdefault(key, mine)
        if first is not mine:
            return first.result()
        try:
            call = self._from_disk(key) or self._to_disk(key, self._ask(request, turns))
            with self._lock:
                if self._recent is not None:
                    self._recent[key] = call
            mine.set_result(call)
            return call
        except BaseException as error:
            mine.set_exception(error)
            raise
        finally:
            with self._lock:
                del self._under_way[key]

    def _ask(self, request: Request, turns: list[Turn]) -> Call:
        guess_in = sum(len(turn["content"].encode()) // 2 + 8 for turn in turns)  # spaced letters: 2 bytes a token
        most_out = (request.config.max_tokens or 0) + getattr(self.inner, "extra_reply_tokens", 0)
        if load := getattr(self.inner, "load", None):
            load()  # not on the clock
        with self.budget.reserve(guess_in + most_out):
            started = self._clock.read(joining=1)
            try:
                response = self.inner.complete(request)
            finally:
                seconds = self._clock.read(joining=-1) - started
            usage, text = response.usage, response.message.text or ""
            # A server that reports no usage must still count against the cap.
            self.budget.charge(usage.input_tokens or guess_in, usage.output_tokens or len(text) // 2)
        return Call(
            id=uuid.uuid4().hex[:12],
            stage=None,
            question=turns[-1]["content"],
            reply=text,
            truncated=response.finish_reason == "length",
            tokens_in=usage.input_tokens or 0,
            tokens_out=usage.output_tokens or 0,
            seconds=round(seconds, 5),
            cached=False,
        )

    # A full disk or a damaged cache costs time, never a reply.

    def _from_disk(self, key: str) -> Call | None:
        with suppress(OSError, sqlite3.Error, diskcache.Timeout, ValueError):
            if self._disk is not None and (stored := self._disk.get(key)):
                call: Call = json.loads(stored) | {"cached": True}
                return call
        return None

    def _to_disk(self, key: str, call: Call) -> Call:
        with suppress(OSError, sqlite3.Error, diskcache.Timeout):
            if self._disk is not None and call["reply"]:  # an empty reply may be a passing fault
                self._disk.set(key, json.dumps(call))
        return call


class InThread:
    """Lets `await lm.acall(...)` use a blocking engine."""

    def __init__(self, engine: RecordedEngine) -> None:
        self._engine = engine

    async def complete(self, request: Request) -> Response:
        return await asyncio.to_thread(self._engine.complete, request)


def _open_cache() -> Any:
    folder = cache_folder() / "replies"
    try:
        return diskcache.Cache(folder, disk=diskcache.JSONDisk)  # JSON, never pickle
    except (OSError, sqlite3.Error) as error:
        raise ToCADError(f"cannot open the reply cache in {folder} ({error}): delete it or use --no-cache") from error
