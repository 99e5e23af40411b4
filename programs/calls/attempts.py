"""Trying a model call that may be unreadable or wrong, without teaching optimizers the failed tries."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, TypeVar

import dspy
from dspy.utils.exceptions import AdapterParseError

T = TypeVar("T")


@dataclass
class Attempt(Generic[T]):
    route: str
    value: T | None
    """None if the reply was unreadable."""
    trace: list[Any]
    verified: bool = False

    def accepted(self) -> "Attempt[T]":
        return replace(self, verified=True)

    def keep(self) -> "Attempt[T]":
        """Show this attempt's calls to any optimizer that is watching."""
        if dspy.settings.trace is not None:
            dspy.settings.trace.extend(self.trace)
        return self


def attempt(route: str, call: Callable[[], T | None]) -> Attempt[T]:
    trace: list[Any] = []
    with dspy.context(trace=trace):
        try:
            return Attempt(route, call(), trace)
        except AdapterParseError:
            return Attempt(route, None, [])


def first_verified(
    attempts: Iterable[Attempt[T]], check: Callable[[T], bool], vote_for: Callable[[T], str] = repr
) -> Attempt[T]:
    """Draw attempts until one passes the check. If none does, the one with most votes wins, unverified."""
    failed: list[Attempt[T]] = []
    for tried in attempts:
        value = tried.value
        if value is not None and all(value != earlier.value for earlier in failed):
            checked = attempt("check", lambda value=value: check(value))  # type: ignore[misc]
            if checked.value:
                return Attempt(tried.route, value, tried.trace + checked.trace, verified=True)
        failed.append(tried)
    votes = Counter(vote_for(tried.value) for tried in failed if tried.value is not None)
    return max(failed, key=lambda tried: 0 if tried.value is None else votes[vote_for(tried.value)])


def best_of(
    ask: Callable[..., T], check: Callable[[T], bool], samples: int | None, others: Iterable[Callable[[], T]] = ()
) -> Attempt[T]:
    """Ask greedily, then in the `others` ways, then with samples. With `samples=None`, once and unchecked."""
    if samples is None:
        return attempt("first", ask).keep()
    sampled = (partial(ask, config={"temperature": 1.0, "seed": seed}) for seed in range(samples))
    ways: list[Callable[[], T]] = [ask, *others, *sampled]
    return first_verified((attempt(f"try {number}", way) for number, way in enumerate(ways, 1)), check).keep()
