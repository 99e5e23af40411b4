"""What the three stages share: how long they try, in which order, and which parts they go without."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from tocad.errors import ToCADError
from tocad.programs.base import with_its_lm
from tocad.programs.calls.step import Saved, asking_once
from tocad.programs.casing import RECASING
from tocad.programs.checked import Attempt, Checked, Route, attempts_of, first_verified

EffortName = Literal["low", "medium", "high"]


class Effort(NamedTuple):
    spelling_samples: int
    answer_samples: int
    piece_samples: int
    halves: bool


EFFORTS = {"low": Effort(0, 0, 0, False), "medium": Effort(4, 9, 2, True), "high": Effort(12, 24, 6, True)}


def checked_effort(effort: str) -> str:
    if effort not in EFFORTS:
        raise ToCADError(f"unknown effort {effort!r}: choose from {', '.join(EFFORTS)}")
    return effort


class OurStage(Checked):
    effort, recase = Saved[str](), Saved[bool]()
    route_order = Saved[list[str]](default=[])
    """Names of routes, best first, as `tocad optimize --optimizer routes` found them."""
    check_name: str
    """As `tocad ablate --without` takes it."""

    def __init__(self, effort: str, recase: bool, **steps: Any) -> None:
        super().__init__()
        for name, step in steps.items():
            setattr(self, name, step)
        self.effort, self.recase = checked_effort(effort), recase
        self.left_out: frozenset[str] = frozenset()
        """The names of routes, checks and forms, as `tocad ablate --without` takes them."""

    @property
    def without(self) -> frozenset[str]:
        return self.left_out if self.recase else self.left_out | {RECASING}

    @property
    def tries(self) -> Effort:
        return Effort(0, 0, 0, EFFORTS[self.effort].halves) if "samples" in self.without else EFFORTS[self.effort]

    def may_halve(self, letters: list[str]) -> bool:
        return self.tries.halves and "halves" not in self.without and len(letters) > 3

    @contextmanager
    def asking(self) -> Iterator[None]:
        with asking_once(), with_its_lm(self):
            yield

    def best_of(self, ways: Any, samples: int, vote_for: Callable[[Any], str] = repr, /, **inputs: Any) -> Attempt[Any]:
        """`ways` has the `routes`, `check`, `confirm` and `check_name`."""
        attempts = attempts_of(self._in_order(ways.routes(**inputs)), samples)
        if ways.check_name in self.without:
            return next(attempts).accepted()
        return first_verified(
            attempts,
            lambda value: ways.check(value, **inputs),
            lambda value: "more evidence" in self.without or ways.confirm(value, **inputs),
            vote_for,
        )

    def _in_order(self, routes: Iterable[Route[Any]]) -> Iterable[Route[Any]]:
        """A route that the order does not name keeps its place."""
        if not (order := self.route_order):
            return routes
        routes = list(routes)
        named = sorted((one for one in routes if one.name in order), key=lambda one: order.index(one.name))
        return [named.pop(0) if one.name in order else one for one in routes]
