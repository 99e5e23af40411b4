"""Slowing all calls down for a server that limits their rate, or that queues them until they time out."""

import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tocad.errors import Cancelled
from tocad.models.server.refusals import LONGEST_WAIT, Refusal, is_short_of_tokens, retry_after

_PATIENCE = 180  # seconds of pauses with no reply between them
_GLANCE = 0.2  # seconds between two looks at whether a waiting call is still wanted


class Throttle:
    """A timeout or a 429 halves the calls at once, and each round of quick replies allows one more.

    A 429 also pauses every call for as long as the server asks, and for longer if that did not help.
    """

    def __init__(self, timeout: float) -> None:
        self._quick = timeout / 4
        self._allowed, self._under_way = math.inf, 0
        self._paused_until = self._paused_for = 0.0
        self._changed = threading.Condition()

    @property
    def has_given_up(self) -> bool:
        return self._paused_for >= _PATIENCE

    @contextmanager
    def turn(self, cancelled: Callable[[], bool], *, can_ask_for_less: bool) -> Iterator[None]:
        with self._changed:
            while (pause := self._paused_until - time.monotonic()) > 0 or self._under_way + 1 > self._allowed:
                if cancelled():
                    raise Cancelled
                self._changed.wait(min(pause, _GLANCE) if pause > 0 else _GLANCE)
            self._under_way += 1
            crowd, started = self._under_way, time.monotonic()
        try:
            yield
        except (TimeoutError, Refusal) as error:
            with self._changed:
                if isinstance(error, TimeoutError) or error.limits_the_rate:
                    self._allowed = max(1, min(self._allowed, crowd // 2))
                is_news = started >= self._paused_until  # the calls that went out together share one pause
                if isinstance(error, Refusal) and error.limits_the_rate and is_news:
                    self._pause(0 if can_ask_for_less and is_short_of_tokens(error) else retry_after(error))
            raise
        else:
            with self._changed:
                self._allowed += (time.monotonic() - started < self._quick) / self._allowed
                self._paused_for = 0
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()

    def _pause(self, asked: float | None) -> None:
        if not self.has_given_up:
            seconds = min(max(1 if asked is None else asked, self._paused_for, 0.05), LONGEST_WAIT)
            self._paused_for += seconds
            self._paused_until = time.monotonic() + seconds * random.uniform(1, 1.25)  # other runs may share the limit
