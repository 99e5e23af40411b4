"""Progress: a bar in a terminal, and now and then a line in a log file."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from tocad.terminal import printable

_FIRST_PAUSE, _LONGEST_PAUSE = 5, 60


@contextmanager
def showing_progress(
    title: str, total: int, unit: str, state: Callable[[], tuple[int, str]]
) -> Iterator[Callable[[], None]]:
    """`state` gives how much is done, and any details. Yields a function that shows them without delay."""
    console, began, over = Console(file=sys.stderr), time.monotonic(), threading.Event()
    title = printable(title)
    _, *figures = Progress.get_default_columns()
    name, details = (TextColumn(text, markup=False) for text in ("{task.description}", "{task.fields[details]}"))
    bar = Progress(name, *figures, MofNCompleteColumn(), details, console=console, refresh_per_second=2, transient=True)
    task = bar.add_task(title, total=total, completed=state()[0], details="")

    def show() -> None:
        done, details = state()
        if console.is_interactive:
            bar.update(task, completed=done, details=printable(details))
        else:
            parts = [f"{done:,} of {total:,} {unit}", f"{time.monotonic() - began:.0f} s", printable(details)]
            print(f"{title}: {', '.join(filter(None, parts))}", file=console.file, flush=True)

    def keep_showing() -> None:
        pause = _FIRST_PAUSE
        while not over.wait(0.5 if console.is_interactive else pause):
            show()
            pause = min(2 * pause, _LONGEST_PAUSE)

    threading.Thread(target=keep_showing, daemon=True).start()
    try:
        with bar if console.is_interactive else nullcontext():
            yield show
    finally:
        over.set()
