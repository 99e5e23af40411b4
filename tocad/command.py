"""What every command shares: its parser, and ending with one clear line rather than a traceback."""

import argparse
import io
import logging
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import NoReturn

from tocad.errors import ToCADError

Argv = Sequence[str] | None


class Parser(argparse.ArgumentParser):
    def __init__(self, name: str, description: str | None, *examples: str) -> None:
        super().__init__(
            prog=f"tocad {name}",
            description=description,
            epilog="examples:\n" + "\n".join(f"  tocad {name} {example}" for example in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # an abbreviation would break when a later release adds a flag
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\n")

    def run(self, action: Callable[[argparse.Namespace], None], argv: Argv) -> int:
        args = self.parse_args(argv)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not have the word's script
        logging.disable(logging.WARNING)  # DSPy warns per cut-off reply; the run's rows record those
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        try:
            action(args)
        except KeyboardInterrupt as interrupt:
            say(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]))
            return 130
        except Exception as error:
            if not _is_expected(error):
                raise
            say(" ".join([f"error: {describe(error)}", *getattr(error, "__notes__", ())]))
            return 1
        finally:
            logging.disable(logging.NOTSET)
        return 0


def say(message: str) -> None:
    """Standard output is for results alone."""
    print(message, file=sys.stderr, flush=True)


def describe(error: BaseException) -> str:
    if isinstance(error.__cause__, ToCADError):  # DSPy wraps an engine's errors
        error = error.__cause__
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return " ".join(str(getattr(error, "message", None) or error).split())


def exit_with(status: int) -> NoReturn:
    """Exit now, even if calls that no longer matter are still under way."""
    if status and threading.active_count() > 1:
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def _is_expected(error: Exception) -> bool:
    exceptions = sys.modules.get("dspy.utils.exceptions")
    return isinstance(error, ToCADError | OSError) or (exceptions is not None and isinstance(error, exceptions.LMError))
