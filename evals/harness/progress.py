"""A run's progress: a bar in a terminal, and now and then a line in a log file."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from tocad.terminal import printable, say

_FIRST_PAUSE, _LONGEST_PAUSE = 5, 60


@contextmanager
def showing_progress(name: str, done: int, total: int, calls: Callable[[], int] | None) -> Iterator[Callable[[], None]]:
    """Yields the function to call for each finished row. `calls` counts model calls, an earlier sign of life."""
    console, began, over = Console(stderr=True), time.monotonic(), threading.Event()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TextColumn("{task.fields[calls]}"))
    bar = Progress(*columns, console=console, refresh_per_second=2, disable=not console.is_interactive)
    task = bar.add_task(escape(printable(name)), total=total, completed=done, calls="")

    def show() -> None:
        spent = f"{calls():,} model calls" if calls else ""
        bar.update(task, calls=spent)
        if bar.disable:
            figures = [f"{bar.tasks[0].completed:,.0f} of {total:,} rows", spent, f"{time.monotonic() - began:.0f} s"]
            say(f"{name}: {', '.join(filter(None, figures))}")

    def keep_showing() -> None:
        pause = _FIRST_PAUSE
        while not over.wait(pause if bar.disable else 0.5):
            show()
            pause = min(2 * pause, _LONGEST_PAUSE)

    def advance() -> None:
        bar.advance(task)
        if bar.tasks[0].completed in (done + 1, total):
            show()

    threading.Thread(target=keep_showing, daemon=True).start()
    if not bar.disable:
        bar.start()
    try:
        yield advance
    finally:
        over.set()
        if not bar.disable:
            bar.stop()
