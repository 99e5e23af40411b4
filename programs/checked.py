"""Asking in several ways until an answer passes its check. All of ToCAD+'s retrying is here."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from typing import Any, Generic, TypeVar

import dspy

from tocad.programs.base import Program
from tocad.programs.running.each import NO_RESULT
from tocad.programs.running.request import current_pass

T = TypeVar("T")


@dataclass(frozen=True)
class Route(Generic[T]):
    """One way to ask. `ask` takes no arguments, and returns the stage's output or None."""

    name: str
    ask: Callable[[], T | None]
    sampled: bool = True
    """Whether it is asked again, at temperature 1, once every route has failed."""


@dataclass(frozen=True)
class Attempt(Generic[T]):
    route: str
    value: T | None
    """None if the reply was unreadable."""
    trace: list[Any]
    verified: bool = False

    def accepted(self) -> "Attempt[T]":
        return replace(self, verified=True)

    def keep(self) -> "Attempt[T]":
        """Show this attempt's calls to any optimizer that is watching. It sees no others."""
        if dspy.settings.trace is not None:
            dspy.settings.trace.extend(self.trace)
        return self


class Checked(Program):
    """A stage that tries its `routes` in turn until one passes its `check`, then samples, and then takes a vote.

    A subclass names its `output`, and writes those two methods. Both get the stage's inputs by name.
    The prediction holds that output, `verified` and `route`. If no reply could be read, the output is None.
    """

    output = "answer"
    samples = 0

    def routes(self, *args: Any, **inputs: Any) -> Iterable[Route[Any]]:
        """Likeliest first. As a generator, it does no work for a route that is never reached."""
        raise NotImplementedError(f"{type(self).__name__} needs a `routes` method")

    def check(self, value: Any, /, *args: Any, **inputs: Any) -> bool:
        """The model's own verdict on a value."""
        raise NotImplementedError(f"{type(self).__name__} needs a `check` method")

    def confirm(self, value: Any, /, *args: Any, **inputs: Any) -> bool:
        """A second check, for a value that passed after another had failed. Without it, that must be given twice."""
        return False

    def forward(self, **inputs: Any) -> dspy.Prediction:
        attempts = attempts_of(self.routes(**inputs), self.samples)
        check, confirm = partial(self.check, **inputs), partial(self.confirm, **inputs)
        return self._prediction(first_verified(attempts, check, confirm))

    def _prediction(self, best: Attempt[Any], **outputs: Any) -> dspy.Prediction:
        best.keep()
        return dspy.Prediction(**{self.output: best.value} | outputs, verified=best.verified, route=best.route)


def attempt(route: str, ask: Callable[[], T | None]) -> Attempt[T]:
    trace: list[Any] = []
    with dspy.context(trace=trace):
        try:
            return Attempt(route, ask(), trace)
        except NO_RESULT:
            return Attempt(route, None, [])


def attempts_of(routes: Iterable[Route[T]], samples: int = 0) -> Iterator[Attempt[T]]:
    """Each route once, and then so many samples, of the last route first. Each is asked only when it is reached."""
    to_sample = []
    for route in routes:
        to_sample += [route] if route.sampled else []
        yield attempt(route.name, route.ask)
    for seed, route in enumerate(islice(cycle(to_sample[::-1]), samples)):
        yield attempt(f"{route.name}, sampled", partial(sampled, route.ask, seed))


def most_voted(failed: Sequence[Attempt[T]], vote_for: Callable[[T], str] = repr) -> Attempt[T]:
    """Among equals, the first."""
    votes = Counter(vote_for(one.value) for one in failed if one.value is not None)
    return max(
        failed, key=lambda one: 0 if one.value is None else votes[vote_for(one.value)], default=Attempt("", None, [])
    )


def first_verified(
    attempts: Iterable[Attempt[T]],
    check: Callable[[T], bool],
    confirm: Callable[[T], bool] = lambda _value: False,
    vote_for: Callable[[T], str] = repr,
    doubted: T | None = None,
) -> Attempt[T]:
    """The first attempt that passes the check. No value is checked twice.

    Each failed check was a chance for a wrong value to slip through. So after one, a value must also be
    confirmed, or be given a second time. If none is, the best is one that passed, or else the most frequent.
    `vote_for` tells which values are one answer. Before a request's full pass, the first readable value stands.
    `doubted` failed an earlier, briefer check. It may be checked again, and then counts as given twice.
    """
    failed: list[Attempt[T]] = []
    unconfirmed: dict[str, Attempt[T]] = {}
    for tried in attempts:
        if tried.value is not None and current_pass() == "draft":
            return tried.accepted()
        if tried.value is not None and vote_for(tried.value) in unconfirmed:
            return unconfirmed[vote_for(tried.value)].accepted()
        checked_values = [one.value for one in failed if one.value is not None]
        if tried.value is None or tried.value in checked_values:
            failed.append(tried)
        elif (checked := attempt("check", partial(check, tried.value))).value:
            passed = replace(tried, trace=tried.trace + checked.trace)
            needs_no_more = tried.value == doubted or (doubted is None and not checked_values)
            if needs_no_more or attempt("confirm", partial(confirm, tried.value)).value:
                return passed.accepted()
            unconfirmed[vote_for(tried.value)] = passed
        else:
            failed.append(tried)
        if tried.value is not None and current_pass() == "check":
            break
    return next(iter(unconfirmed.values()), most_voted(failed, vote_for))


def sampled(ask: Callable[[], T], seed: int, temperature: float = 1.0) -> T:
    """Our steps read the options, whichever LM they have. Other predictors get them from the configured LM."""
    options, lm = {"temperature": temperature, "seed": seed}, dspy.settings.lm
    with dspy.context(tocad_sampling=options, lm=lm and lm.copy(**options)):
        return ask()
