"""What every command shares: its parser, and ending with one clear line rather than a traceback."""

import argparse
import gc
import io
import logging
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from itertools import takewhile
from typing import NoReturn

from tocad.errors import ToCADError, in_a_command
from tocad.terminal import describe, say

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
        say(f"error: {message}")
        self.exit(2)

    def read(self, argv: Argv) -> argparse.Namespace:
        """Parse the arguments. What is not understood is never repeated, since it may be a key."""
        argv = sys.argv[1:] if argv is None else argv
        for argument in takewhile("--".__ne__, argv):
            flag = re.match(r"--[\w-]+", argument)
            if flag and flag[0] not in self._option_string_actions:
                hint = ": put the key in a variable, and name it with --api-key-env" if "key" in flag[0] else ""
                self.error(f"unknown flag {flag[0]}{hint}")
        given = [argument.partition("=")[0] for argument in takewhile("--".__ne__, argv)]
        for name in ("--program", "--model"):  # argparse would keep the last, and drop the others in silence
            if given.count(name) > 1 and self._option_string_actions[name].nargs is None:
                self.error(f"{self.prog} takes one {name}")
        args, unexpected = self.parse_known_args(argv)
        if unexpected:
            self.error(f"found {len(unexpected)} more arguments than the flags take: see {self.prog} --help")
        return args

    def run(self, action: Callable[[argparse.Namespace], None], argv: Argv) -> int:
        args = self.read(argv)
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Windows gives a pipe or a file its own code page, and a terminal may not have the word's script.
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
        logging.disable(logging.WARNING)  # DSPy warns per cut-off reply; the run's rows record those
        thresholds = gc.get_threshold()
        gc.set_threshold(50_000, *thresholds[1:])  # at the default, a quarter of a start is collecting among imports
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        in_a_command.set()
        try:
            action(args)
        except KeyboardInterrupt as interrupt:
            say(" ".join(["Interrupted.", *getattr(interrupt, "__notes__", ())]))
            return 130
        except Exception as error:
            if not _is_expected(error):  # a fault of ours. Raising it would wait for every call that is under way
                traceback.print_exc()
            say(" ".join([f"error: {describe(error)}", *getattr(error, "__notes__", ())]))
            return 1
        finally:
            in_a_command.clear()
            logging.disable(logging.NOTSET)
            gc.set_threshold(*thresholds)
        return 0


@contextmanager
def output_kept_clean() -> Iterator[None]:
    """Whatever a user's program prints meanwhile goes to standard error, also from C or from a child process."""
    sys.stdout.flush()
    standard_output = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(standard_output, 1)
        os.close(standard_output)


def exit_with(status: int) -> NoReturn:
    """Exit now, even if calls that no longer matter are still under way."""
    if status and threading.active_count() > 1:
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def _is_expected(error: Exception) -> bool:
    exceptions = sys.modules.get("dspy.utils.exceptions")
    return isinstance(error, ToCADError | OSError) or (exceptions is not None and isinstance(error, exceptions.LMError))
