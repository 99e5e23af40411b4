"""What calls cost: each call's share of the time, and a cap on tokens."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tocad.errors import ToCADError


class BudgetSpent(ToCADError):
    """The next call could pass the user's cap."""


def now() -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime())


class SharedClock:
    """Runs at 1/n speed while n calls are under way, so that calls' times add up to the wall time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._calls, self._reading, self._updated = 0, 0.0, 0.0

    def read(self, *, joining: int) -> float:
        with self._lock:
            moment = time.perf_counter()
            if self._calls:
                self._reading += (moment - self._updated) / self._calls
            self._calls, self._updated = self._calls + joining, moment
            return self._reading


class Budget:
    """Calls reserve their worst case before they start, so that many at once cannot pass the cap."""

    def __init__(self, *, tokens: int | None = None, calls: int | None = None) -> None:
        self._max_tokens, self._max_calls = tokens, calls
        self.calls = self.tokens_in = self.tokens_out = 0
        self._reserved = self._open_calls = self._held_back = 0
        self._overrun = 0
        """The most by which a call has passed its worst case: some servers bill thinking outside the limit."""
        self._changed = threading.Condition()

    @property
    def caps_tokens(self) -> bool:
        return bool(self._max_tokens)

    @contextmanager
    def reserve(self, tokens: int, *, spare: int = 0) -> Iterator[int]:
        """Yields how many `spare` tokens the call may use too: all of them, unless the cap has fewer left."""
        with self._changed:
            while self._open_calls and not (self._knows_overrun() and self._fits(tokens + self._overrun + spare)):
                self._changed.wait()
            tokens += self._overrun
            if not self._fits(tokens):
                raise self.spent_error()
            if self._max_tokens:
                spare = min(spare, self._max_tokens - self.tokens_in - self.tokens_out - tokens)
            self._reserved += tokens + spare
            self._open_calls += 1
        try:
            yield spare
        finally:
            with self._changed:
                self._reserved -= tokens + spare
                self._open_calls -= 1
                self._changed.notify_all()

    def charge(self, tokens_in: int, tokens_out: int, *, expected: int) -> None:
        with self._changed:
            self._overrun = max(self._overrun, tokens_in + tokens_out - expected)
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

    def spent_error(self) -> BudgetSpent:
        cap = f"{self._max_calls:,} calls" if self._out_of_calls() else f"{self._max_tokens:,} tokens"
        return BudgetSpent(f"stopped at the budget of {cap}")

    def _knows_overrun(self) -> bool:
        """Under a cap, the first call goes alone."""
        return bool(self.calls or not self._max_tokens)

    def _out_of_calls(self) -> bool:
        return bool(self._max_calls and self.calls + self._open_calls + self._held_back >= self._max_calls)

    def _fits(self, tokens: int) -> bool:
        too_many = self._max_tokens and self.tokens_in + self.tokens_out + self._reserved + tokens > self._max_tokens
        return not too_many and not self._out_of_calls()
