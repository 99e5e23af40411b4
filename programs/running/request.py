"""What the steps of one request share: the replies so far, the calls that are left, and the pass that they are in."""

import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from typing import Literal, TypeVar, cast

import dspy

from tocad.programs.running.each import Branch, Unanswered, about_to_wait, apart
from tocad.threads import cancellation

T = TypeVar("T")

Pass = Literal["draft", "check", "full"]
"""In a draft, each step is tried once and not checked. Then it is also checked. Only a full pass tries again."""

_CALLS_AT_ONCE = 64
_FIRST_TRIES_PER_RETRY = 20


class _Request:
    def __init__(self, max_calls: int | None, retries: int) -> None:
        self.outcomes: dict[Hashable, Future[Branch[object]]] = {}
        self._is_one_budget, self._lock = max_calls is not None, threading.Lock()
        self._left = {"first tries": max_calls or _FIRST_TRIES_PER_RETRY * retries, "retries": retries}

    @property
    def has_calls_left(self) -> bool:
        return self._left[self._budget] > 0

    def spend_a_call(self) -> None:
        with self._lock:
            if not self.has_calls_left:
                raise Unanswered("the request has no calls left")
            self._left[self._budget] -= 1

    @property
    def _budget(self) -> str:
        return "retries" if dspy.settings.get("tocad_pass") == "full" and not self._is_one_budget else "first tries"


@contextmanager
def one_request(max_calls: int | None, retries: int) -> Iterator[None]:
    """Without `max_calls`, a full pass may make `retries` calls. Inside another request, that one's budget holds."""
    if _request():
        with dspy.context(tocad_asks_anew=False):
            yield
        return
    has_ended, is_cancelled, trace = threading.Event(), cancellation(), list[object]()
    try:
        with dspy.context(
            tocad_request=_Request(max_calls, retries),
            tocad_slots=dspy.settings.get("tocad_slots") or threading.Semaphore(_CALLS_AT_ONCE),
            tocad_cancelled=lambda: has_ended.is_set() or is_cancelled(),
            trace=trace,
        ):
            yield
    finally:
        has_ended.set()  # after an error, other branches may still be under way
        if (outer := dspy.settings.trace) is not None:
            outer.extend({id(call): call for call in trace}.values())
            del outer[: max(0, len(outer) - dspy.settings.max_trace_size)]


def in_pass(name: Pass) -> AbstractContextManager[None]:
    return cast(AbstractContextManager[None], dspy.context(tocad_pass=name))


def briefly(is_on: bool = True) -> AbstractContextManager[None]:
    """Prompts then show only their `brief` demos, if they have any."""
    return cast(AbstractContextManager[None], dspy.context(tocad_is_brief=is_on))


def is_brief() -> bool:
    return bool(dspy.settings.get("tocad_is_brief"))


def on_its_own() -> AbstractContextManager[None]:
    """For a user's module: it is never a draft, and may ask one question several times, as for a vote."""
    return cast(AbstractContextManager[None], dspy.context(tocad_pass="full", tocad_asks_anew=True))


def current_pass() -> Pass:
    """With no calls left, there is no use in trying again."""
    name: Pass = dspy.settings.get("tocad_pass", "full")
    return "check" if name == "full" and (request := _request()) and not request.has_calls_left else name


def spend_a_call() -> None:
    if request := _request():
        request.spend_a_call()


def once(key: Hashable, work: Callable[[], T]) -> T:
    """Whoever asks the same again in this request gets the first outcome, and waits for it if it is under way."""
    if not (request := _request()) or dspy.settings.get("tocad_asks_anew"):
        return work()
    mine = Future[Branch[object]]()
    first = request.outcomes.setdefault(key, mine)
    try:
        if not first.done():
            about_to_wait()
    finally:
        if first is mine:
            mine.set_result(apart(work))
    branch = first.result()
    branch.merge()
    return cast(T, branch.result())


def _request() -> _Request | None:
    return cast(_Request | None, dspy.settings.get("tocad_request"))
