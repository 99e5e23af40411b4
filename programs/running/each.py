"""Independent work, side by side. No other part of a program starts a thread."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar, cast

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.errors import ToCADError
from tocad.threads import cancellation, wait_for

T = TypeVar("T")
R = TypeVar("R")

_HELPERS = threading.Semaphore(1024)  # threads in the whole process; when none is free, work goes on in turn


class Unanswered(Exception):
    """A step has no result: no reply could be read, or the request has no calls left."""


NO_RESULT = (Unanswered, AdapterParseError)


@dataclass
class Branch(Generic[R]):
    """What some work gave or raised, and what it wrote into DSPy's trace and into the ledger."""

    trace: list[object]
    entries: list[object]
    value: R | None = None
    error: BaseException | None = None

    def merge(self) -> None:
        for name, own in (("trace", self.trace), ("tocad_ledger", self.entries)):
            if (outer := dspy.settings.get(name)) is not None:
                outer.extend(own)

    def result(self) -> R:
        if self.error:
            raise self.error
        return cast(R, self.value)


def apart(work: Callable[[], R]) -> Branch[R]:
    """Runs it with a trace and a ledger of its own."""
    branch = Branch[R]([], [])
    with dspy.context(trace=branch.trace, tocad_ledger=branch.entries):
        try:
            branch.value = work()
        except BaseException as error:
            branch.error = error
    return branch


def about_to_wait() -> None:
    """Lets other threads take up the items that are still to do. So work that needs no model starts no thread."""
    for add_helper in dspy.settings.get("tocad_forks", ()):
        add_helper()


def each(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The results, the trace and the ledger are in the order of the items, whichever ends first."""
    if len(items) < 2 or dspy.settings.send_stream:  # DSPy streams only from its own threads
        return [work(item) for item in items]
    jobs = [(item, Future[Branch[R]]()) for item in items]
    waiting, faults = deque(jobs), list[BaseException]()
    stops_early = not dspy.settings.get("tocad_gathers_questions")  # a benchmark lets each call fail, to list them all

    def take_jobs() -> None:
        while True:
            try:
                item, future = waiting.popleft()
            except IndexError:
                return
            branch = Branch[R]([], []) if faults and stops_early else context.copy().run(apart, partial(work, item))
            if branch.error and not isinstance(branch.error, (*NO_RESULT, ToCADError)):
                faults.append(branch.error)  # such as a refused key, or Ctrl-C: no other item would fare better
            future.set_result(branch)

    def help_out() -> None:
        try:
            take_jobs()
        finally:
            _HELPERS.release()

    def add_helper() -> None:
        if waiting and _HELPERS.acquire(blocking=False):
            threading.Thread(target=help_out, daemon=True).start()

    with dspy.context(tocad_forks=(*dspy.settings.get("tocad_forks", ()), add_helper)):
        context = copy_context()
    take_jobs()
    is_interrupted = any(not isinstance(fault, Exception) for fault in faults)
    branches = [] if is_interrupted else [wait_for(future, cancellation()) for _, future in jobs]
    if faults:
        raise faults[0]
    for branch in branches:
        branch.merge()
    return [branch.result() for branch in branches]
