"""Writing for a terminal. Text from a model, a server or a file never acts as a control code there."""

import re
import sys
from collections.abc import Sequence

from tocad.errors import ToCADError

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def say(message: str) -> None:
    """Standard output is for results alone."""
    print(printable(message), file=sys.stderr, flush=True)


def describe(error: BaseException) -> str:
    """An error's message, in one line."""
    if isinstance(error.__cause__, ToCADError) and not isinstance(error, ToCADError):
        error = error.__cause__  # DSPy wraps an engine's errors
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return printable(" ".join(str(getattr(error, "message", None) or error).split()))


def describe_with_type(error: BaseException) -> str:
    """For what a user's code raised, whose message alone may say little."""
    return f"{type(error).__name__}: {describe(error)}"


def aligned(table: Sequence[Sequence[str]]) -> str:
    from tabulate import tabulate

    return tabulate([map(printable, line) for line in table], tablefmt="plain", disable_numparse=True)
