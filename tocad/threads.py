"""Waiting for model calls, and cancelling them."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import TypeVar

import dspy

from tocad.errors import Cancelled

T = TypeVar("T")

_MOST_THREADS = 1024
_POLL_SECONDS = 0.2


async def in_thread(work: Callable[[], T]) -> T:
    """Run `work` with the caller's DSPy settings. Cancelling the task cancels the model calls in it."""
    cancel, outer = threading.Event(), cancellation()
    with dspy.context(tocad_cancelled=lambda: cancel.is_set() or outer()):
        context = contextvars.copy_context()
    try:
        return await asyncio.get_running_loop().run_in_executor(_pool(os.getpid()), context.run, work)
    finally:
        cancel.set()


def cancellation() -> Callable[[], bool]:
    """A function that tells whether the caller's model calls are no longer wanted."""
    return dspy.settings.get("tocad_cancelled") or (lambda: False)


def wait_for(future: Future[T], cancelled: Callable[[], bool]) -> T:
    """The future's result. The waits are short, which also lets Ctrl-C through on Windows."""
    while not future.done():
        if cancelled():
            raise Cancelled
        with suppress(TimeoutError):
            future.exception(_POLL_SECONDS)
    return future.result()


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """asyncio's own has a handful of threads, too few to fill a model's batch. These start on demand."""
    return ThreadPoolExecutor(_MOST_THREADS, "tocad-async")
