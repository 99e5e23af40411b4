"""The values of a running plan, and the limit on its work."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tocad.errors import NoTruth, ToCADError
from tocad.plans.steps import Steps

R = TypeVar("R")

MAX_WORK = 1_000_000
"""Each value that a plan uses costs its size: one for each character, number or list."""
MAX_NUMBER = 10**12


@dataclass(frozen=True)
class Text:
    """A text that may still be in parts, such as edited letters. They are joined only when the whole is needed."""

    parts: tuple[str, ...]

    def __str__(self) -> str:
        """For the ledger's headings. An answer is joined by a step."""
        return "".join(self.parts)


class Distinct(tuple["Value", ...]):
    """What `set` gives. Its items keep the order in which they first came."""

    def __repr__(self) -> str:
        return f"set{tuple(self)}"


class Tally(Distinct):
    """What `Counter` gives: the distinct items, and in `pairs` each with how often it occurs."""

    pairs: tuple[tuple["Value", int], ...]

    @classmethod
    def of(cls, pairs: Sequence[tuple["Value", int]]) -> "Tally":
        tally = cls(item for item, _ in pairs)
        tally.pairs = tuple(pairs)
        return tally

    def __repr__(self) -> str:
        return f"Counter{self.pairs}"


Value = Text | int | tuple["Value", ...]
"""A verdict is a `bool`, and so a number too."""


class Unfit(Exception):
    """An operation got a value of the wrong kind. The message is what it needs."""


class NoSuchItem(NoTruth):
    """The plan asks for something that is not there, such as letter 9 of `cat`."""


class Run:
    """One run of a plan: the steps that it takes, and the work that it has left.

    With `any_case`, items are compared in lower case.
    """

    def __init__(self, steps: Steps, *, any_case: bool = False) -> None:
        self.steps, self.any_case, self._work_left = steps, any_case, MAX_WORK

    def spend(self, work: int) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise ToCADError(f"the plan handles more than the limit of {MAX_WORK:,} letters and items")

    def spend_on(self, value: Value) -> None:
        self.spend(1 + sum(map(len, value.parts)) if isinstance(value, Text) else 1)
        for item in value if isinstance(value, tuple) else ():
            self.spend_on(item)

    def each(self, work: Callable[[Value], R], values: Sequence[Value]) -> list[R]:
        """Side by side, and only once for a value that comes again."""
        keys = list(map(repr, values))  # to a dict, True and 1 are one key
        distinct = dict(zip(keys, values, strict=True))
        results = dict(zip(distinct, self.steps.each(work, list(distinct.values())), strict=True))
        return [results[key] for key in keys]


def text_of(*parts: str) -> Text:
    return Text(tuple(filter(None, parts)))


def concatenated(texts: Iterable[Value]) -> Text:
    return Text(tuple(part for text in texts for part in as_text(text).parts))


def as_text(value: Value) -> Text:
    if not isinstance(value, Text):
        raise Unfit("a text")
    return value


def as_number(value: Value) -> int:
    if not isinstance(value, int):
        raise Unfit("a number")
    if abs(value) > MAX_NUMBER:
        raise Unfit(f"numbers up to {MAX_NUMBER:,}")
    return int(value)


def is_true(value: Value) -> bool:
    return bool(value.parts if isinstance(value, Text) else value)
