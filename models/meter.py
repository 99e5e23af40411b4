"""What calls cost: each call's share of the time, and a cap on tokens."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tocad.errors import ToCADError


class BudgetSpent(ToCADError):
    """The next call could pass the user's cap."""


class SharedClock:
    """Runs at 1/n speed while n calls are under way, so that calls' times add up to the wall time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls, self._reading, self._updated = 0, 0.0, 0.0

    def read(self, *, joining: int) -> float:
        with self._lock:
            now = time.perf_counter()
            if self._calls:
                self._reading += (now - self._updated) / self._calls
            self._calls, self._updated = self._calls + joining, now
            return self._reading


class Budget:
    """Calls reserve their worst case before they start, so that many at once cannot pass the cap."""

    def __init__(self, *, tokens: int | None = None, calls: int | None = None) -> None:
        self._max_tokens, self._max_calls = tokens, calls
        self.calls = self.tokens_in = self.tokens_out = 0
        self._reserved = self._open_calls = self._held_back = 0
        self._changed = threading.Condition()

    @contextmanager
    def reserve(self, tokens: int) -> Iterator[None]:
        with self._changed:
            while cap := self._cap_in_the_way(tokens):
                if not self._open_calls:
                    raise BudgetSpent(f"stopped at the budget of {cap}")
                self._changed.wait()
            self._reserved += tokens
            self._open_calls += 1
        try:
            yield
        finally:
            with self._changed:
                self._reserved -= tokens
                self._open_calls -= 1
                self._changed.notify_all()

    def charge(self, tokens_in: int, tokens_out: int) -> None:
        with self._changed:
            self.calls += 1
            self.tokens_in += tokens_in
            self.tokens_out += tokens_out

    def spent(self) -> dict[str, int]:
        return {"calls": self.calls, "tokens_in": self.tokens_in, "tokens_out": self.tokens_out}

    @contextmanager
    def holding_back(self, calls: int) -> Iterator[None]:
        """Keep some calls for later."""
        self._held_back = calls
        try:
            yield
        finally:
            self._held_back = 0

    def _cap_in_the_way(self, tokens: int) -> str | None:
        if self._max_calls and self.calls + self._open_calls + self._held_back >= self._max_calls:
            return f"{self._max_calls:,} calls"
        if self._max_tokens and self.tokens_in + self.tokens_out + self._reserved + tokens > self._max_tokens:
            return f"{self._max_tokens:,} tokens"
        return None
