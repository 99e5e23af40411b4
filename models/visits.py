"""Which of a server's cached replies still hold.

A visit is one unbroken stretch of calls, during which the weights are taken to stay. Each cached reply names its
visit, and each visit leaves witnesses. A later one asks those again before it uses any reply of that visit.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from tocad.models.cache import ReplyCache
from tocad.models.spot_check import FIRST_ROUND, Witness, Witnesses

_LONGEST_PAUSE = 5  # seconds; a server takes longer to start with other weights


class Visit:
    def __init__(self, cache: ReplyCache) -> None:
        self.id = uuid.uuid4().hex[:12]
        self._cache, self._witnesses = cache, Witnesses()
        self._verdicts = {self.id: True}
        self._noting, self._checking = threading.Lock(), threading.Lock()

    def note(self, reply_id: str, witness: Witness) -> None:
        with self._noting:
            if self._witnesses.offer(reply_id, witness) and len(chosen := self._witnesses.chosen) >= FIRST_ROUND:
                self._cache.write(f"witnesses of {self.id}", list(map(asdict, chosen)))

    def trusts(self, other: str, check: Callable[[list[Witness]], bool]) -> bool:
        """A visit of a few calls leaves no witnesses: asking for a reply again is cheaper than checking it."""
        with self._checking:
            if other not in self._verdicts:
                witnesses = self._cache.read(f"witnesses of {other}", list[Witness])
                self._verdicts[other] = bool(witnesses and check(witnesses))
            return self._verdicts[other]


class Visits:
    def __init__(self, cache: ReplyCache) -> None:
        self._cache, self._lock = cache, threading.Lock()
        self._current: Visit | None = None
        self._calls, self._last_ended = 0, 0.0

    def end(self) -> None:
        with self._lock:
            self._current = None

    @contextmanager
    def call(self) -> Iterator[Visit]:
        with self._lock:
            if self._current is None or (not self._calls and time.monotonic() - self._last_ended > _LONGEST_PAUSE):
                self._current = Visit(self._cache)
            visit, self._calls = self._current, self._calls + 1
        try:
            yield visit
        finally:
            with self._lock:
                self._calls, self._last_ended = self._calls - 1, time.monotonic()
