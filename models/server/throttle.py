"""Fewer calls at once for a server that queues them, as Ollama does, until they time out."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Throttle:
    """A timeout halves the calls at once, and each quick reply allows one more."""

    def __init__(self, timeout: float) -> None:
        self._quick = timeout / 4
        self._allowed, self._under_way = sys.maxsize, 0
        self._changed = threading.Condition()

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._under_way < self._allowed)
            self._under_way += 1
            crowd = self._under_way
        started = time.monotonic()
        try:
            yield
        except TimeoutError:
            with self._changed:
                self._allowed = max(1, min(self._allowed, crowd // 2))
            raise
        else:
            with self._changed:
                self._allowed += time.monotonic() - started < self._quick
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()
