"""Waiting for model calls, and cancelling them."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

import anyio.to_thread
import dspy

from tocad.errors import Cancelled

T = TypeVar("T")

_POLL_SECONDS = 0.2


async def in_thread(work: Callable[[], T]) -> T:
    """Run `work` with the caller's DSPy settings. Cancelling the task cancels the model calls in it."""
    cancel, outer = threading.Event(), cancellation()
    with dspy.context(tocad_cancelled=lambda: cancel.is_set() or outer()):
        context = contextvars.copy_context()
    try:
        # DSPy can stream only from anyio's threads. Their shared limit is too low to fill a model's batch.
        return await anyio.to_thread.run_sync(
            context.run, work, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1)
        )
    finally:
        cancel.set()


def cancellation() -> Callable[[], bool]:
    """A function that tells whether the caller's model calls are no longer wanted."""
    return dspy.settings.get("tocad_cancelled") or (lambda: False)


def wait_for(future: Future[T], cancelled: Callable[[], bool]) -> T:
    """The future's result. The waits are short, which also lets Ctrl-C through on Windows."""
    # A bare lock: Ctrl-C in the middle of the future's own wait can surface as an error about its lock.
    under_way = threading.Lock()
    under_way.acquire()
    future.add_done_callback(lambda _future: under_way.release())
    while not future.done():
        if cancelled():
            raise Cancelled
        under_way.acquire(timeout=_POLL_SECONDS)
    return future.result()
