"""How hard the checked steps try, and the one loop in which they do it."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import islice, tee
from typing import Any, Literal, NamedTuple, TypeVar

from dspy.predict.parameter import Parameter

from tocad.errors import ToCADError
from tocad.programs.casing import RECASING
from tocad.programs.checked import Attempt, Route, attempt, attempts_of, first_verified
from tocad.programs.running.each import Unanswered
from tocad.programs.running.ledger import note_doubt, note_verdict
from tocad.programs.running.request import briefly, current_pass, one_request
from tocad.signatures.rule import Rule
from tocad.signatures.task import KNOWN_TASKS, Task

T = TypeVar("T")
EffortName = Literal["low", "medium", "high"]


class Effort(NamedTuple):
    spelling_samples: int
    answer_samples: int
    piece_samples: int
    halves: bool
    patience: int
    """A factor on the calls that retries may take."""


EFFORTS = {"low": Effort(0, 0, 0, False, 1), "medium": Effort(4, 9, 2, True, 1), "high": Effort(12, 24, 6, True, 3)}
_SAVED = ("effort", "recase", "max_calls", "route_order")


@dataclass(eq=False)
class Options(Parameter):
    """As a `Parameter`, DSPy saves and loads it with the predictors, also inside a user's program."""

    effort: str = "medium"
    recase: bool = True
    max_calls: int | None = None
    checks: bool = True
    """Without them, each step is asked once."""
    route_order: list[str] = field(default_factory=list)
    """Names of routes, best first, as `tocad optimize --optimizer routes` found them."""
    taught: dict[str, Task] = field(default_factory=dict)
    """The tasks that requests may ask for beside ours. Each comes after those that it calls."""
    left_out: frozenset[str] = frozenset()
    """The names of routes, checks and forms, as `tocad ablate --without` takes them."""

    def __post_init__(self) -> None:
        if self.effort not in EFFORTS:
            raise ToCADError(f"unknown effort {self.effort!r}: choose from {', '.join(EFFORTS)}")
        if self.max_calls is not None and (type(self.max_calls) is not int or self.max_calls < 1):
            raise ToCADError(f"max_calls must be a whole number from 1 up, or None, not {self.max_calls!r}")

    @property
    def without(self) -> frozenset[str]:
        return self.left_out if self.recase else self.left_out | {RECASING}

    @property
    def tries(self) -> Effort:
        effort = EFFORTS[self.effort]
        return Effort(0, 0, 0, effort.halves, effort.patience) if "samples" in self.without else effort

    def request(self, *texts: str) -> AbstractContextManager[None]:
        """Without `max_calls`, the calls that it may spend on trying again grow with these texts."""
        return one_request(self.max_calls, self.tries.patience * (140 + 3 * sum(map(len, texts))))

    def best_of(
        self,
        routes: Iterable[Route[T]],
        samples: int,
        check_name: str,
        check: Callable[[T], bool],
        confirm: Callable[[T], bool] = lambda _value: False,
        vote_for: Callable[[T], str] = repr,
    ) -> Attempt[T]:
        """The best attempt, with the routes in their tuned order, and less the parts that are left out."""
        routes, needs_no_more = self._in_order(routes), "more evidence" in self.without
        if check_name in self.without:
            with briefly(False):  # nothing would tell that more demos are needed
                return next(attempts_of(routes)).accepted()
        return _briefly_first(routes, samples, check, lambda one: needs_no_more or confirm(one), vote_for)

    def ask(
        self,
        first: Callable[[], T | None],
        check: Callable[[T], bool],
        *others: Callable[[], T | None],
        confirm: Callable[[T], bool] = lambda _value: False,
        sampled: bool = True,
        about: str | None = None,
    ) -> T:
        """A step that is none of the three stages, or the part of one that is `about` a line.

        Its verdict goes into the ledger. `sampled` is as for the first `Route`.
        """
        if self.checks:
            routes = [Route("first", first, sampled), *(Route("other", other, sampled=False) for other in others)]
            best = _briefly_first(routes, self.tries.spelling_samples, check, confirm).keep()
        else:
            best = attempt("first", first).keep()
        self.note(best.verified, about)
        if best.value is None:
            raise Unanswered("no reply could be read")
        return best.value

    def note(self, held: bool, about: str | None = None) -> None:
        note_verdict(held if self.checks else None)
        if about and self.checks and not held:
            note_doubt(about)

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        taught = {name: task.parts() for name, task in self.taught.items()}
        return {name: getattr(self, name) for name in _SAVED} | {"taught": taught}

    def load_state(self, state: dict[str, Any]) -> None:
        for name in state.keys() & _SAVED:
            setattr(self, name, state[name])
        self.__post_init__()
        for name, parts in state.get("taught", {}).items():
            self.taught[name] = KNOWN_TASKS.get(name) or (Rule if "rule" in parts else Task)(name, **parts)

    def reset(self) -> None:
        """Optimizers call this to forget the demos, of which it has none."""

    def _in_order(self, routes: Iterable[Route[T]]) -> Iterable[Route[T]]:
        """A route that the order does not name keeps its place."""
        if not (order := self.route_order):
            return routes
        routes = list(routes)
        named = sorted((one for one in routes if one.name in order), key=lambda one: order.index(one.name))
        return [named.pop(0) if one.name in order else one for one in routes]


def _briefly_first(
    routes: Iterable[Route[T]],
    samples: int,
    check: Callable[[T], bool],
    confirm: Callable[[T], bool],
    vote_for: Callable[[T], str] = repr,
) -> Attempt[T]:
    """The first route and its check, with few demos. Only if that fails, `first_verified` with all of them."""
    first_routes, routes = tee(routes)
    with briefly():
        first = first_verified(islice(attempts_of(first_routes), 1), check)
    if first.verified or (first.value is not None and current_pass() != "full"):
        return first
    with briefly(False):
        best = first_verified(attempts_of(routes, samples), check, confirm, vote_for, first.value)
    return first if best.value is None else best
