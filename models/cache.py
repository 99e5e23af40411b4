"""Replies by request: a repeated request is answered once."""

import os
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import cachetools
import diskcache
import pydantic

from tocad.errors import Cancelled, ToCADError
from tocad.files import cache_folder
from tocad.models.backend import Reply
from tocad.threads import wait_for


@dataclass(frozen=True)
class Exchange:
    id: str
    """The same wherever one reply is reused, so that totals count it once."""
    reply: Reply
    seconds: float
    cached: bool = False
    made: str | None = None
    """When the model gave it, in UTC."""

    @property
    def would_repeat(self) -> bool:
        """An empty or filtered reply may be a passing fault, and thinking may get more room next time."""
        return bool(self.reply.text) and self.reply.finish in ("stop", "length")


class ReplyCache:
    def __init__(self, *, on_disk: bool, in_memory: bool) -> None:
        self._disk = _open_disk() if on_disk else None
        size = 2_000 if on_disk else 20_000
        self._recent: cachetools.LRUCache[str, Exchange] | None = cachetools.LRUCache(size) if in_memory else None
        self._under_way: dict[str, Future[Exchange | None]] = {}
        self._lock = threading.Lock()

    @property
    def remembers(self) -> bool:
        return self._disk is not None or self._recent is not None

    def once(self, key: str, ask: Callable[[], Exchange], cancelled: Callable[[], bool]) -> Exchange:
        """The reply to `key`: a kept one, the one that another thread is waiting for, or `ask`'s."""
        mine: Future[Exchange | None] = Future()
        while True:
            with self._lock:
                first = self._under_way.setdefault(key, mine)
                kept = None if self._recent is None else self._recent.get(key)
            if first is mine:
                break
            if shared := wait_for(first, cancelled):
                return shared
        try:
            exchange = kept or self._from_disk(key) or self._to_disk(key, ask())
        except BaseException as error:
            self._settle(key, None)
            if isinstance(error, Cancelled | KeyboardInterrupt):
                mine.set_result(None)  # the others still want it, so one of them asks
            else:
                mine.set_exception(error)
            raise
        self._settle(key, exchange)
        mine.set_result(exchange)
        return exchange

    def _settle(self, key: str, exchange: Exchange | None) -> None:
        with self._lock:
            del self._under_way[key]
            if self._recent is not None and exchange and exchange.would_repeat:
                self._recent[key] = exchange

    # A full disk or a damaged value costs time, never a reply.

    def _from_disk(self, key: str) -> Exchange | None:
        with suppress(Exception):  # damage surfaces from sqlite, zlib, json or pydantic
            if self._disk is not None and (stored := _on_disk_thread(self._disk.get, key)):
                return replace(_EXCHANGE.validate_python(stored), cached=True)
        return None

    def _to_disk(self, key: str, exchange: Exchange) -> Exchange:
        with suppress(OSError, sqlite3.Error, diskcache.Timeout, RuntimeError):  # the last, as Python exits
            if self._disk is not None and exchange.would_repeat:
                _on_disk_thread(self._disk.set, key, asdict(exchange))
        return exchange


_EXCHANGE = pydantic.TypeAdapter(Exchange)


def _on_disk_thread(work: Callable[..., Any], *arguments: Any) -> Any:
    """diskcache opens the database anew for each thread, and threads that write at once spin on its lock."""
    return _disk_thread(os.getpid()).submit(work, *arguments).result()


@cache
def _disk_thread(_process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "tocad-cache")


def _open_disk() -> diskcache.Cache:
    folder = cache_folder() / "replies"
    try:
        return diskcache.Cache(folder, disk=diskcache.JSONDisk)  # JSON, never pickle
    except (OSError, sqlite3.Error) as error:
        raise ToCADError(f"cannot open the reply cache in {folder} ({error}): delete it") from error
