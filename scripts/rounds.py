"""Counting a request's rounds of calls: how often it must wait, if all that can be asked at once is."""

import threading
import time

_QUIET = 0.05  # seconds without a new call, after which a round is taken to be complete


class Rounds:
    def __init__(self) -> None:
        self.count, self._last_call, self._changed = 0, 0.0, threading.Condition()

    def wait(self) -> None:
        """For each call. It is held until its round is complete, and then they all go on together."""
        with self._changed:
            own_round, self._last_call = self.count, time.monotonic()
            while self.count == own_round:
                if (left := self._last_call + _QUIET - time.monotonic()) > 0:
                    self._changed.wait(left)
                else:
                    self.count += 1
                    self._changed.notify_all()
