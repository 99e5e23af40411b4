"""The errors that ToCAD raises on purpose."""

import threading


class ToCADError(ValueError):
    """Something that the user can put right. The message names the cause, in one line."""


class PastLimit(ToCADError):
    """An input is longer than we take."""


class NoTruth(ToCADError):
    """A task is not defined for a word's letters."""


class DoubtfulScore(ToCADError):
    """A run is complete, but something other than the model explains its score."""


class Cancelled(ToCADError):
    def __init__(self, message: str = "the call was cancelled") -> None:
        super().__init__(message)


in_a_command = threading.Event()


def option(name: str, value: str = "") -> str:
    """An argument of `load_lm` as its user would write it: in Python, or as a command's flag."""
    if not in_a_command.is_set():
        return f'{name}="{value}"' if value else f"{name}="
    flag = {"name": "model", "api_key": "api-key-env"}.get(name, name.replace("_", "-"))
    return f"--{flag} {value}".strip()
