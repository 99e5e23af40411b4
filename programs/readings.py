"""A request in plain words, read by the model into a text and the steps to take on it."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from tocad.errors import ToCADError
from tocad.programs.calls.markup import lines_of
from tocad.programs.inputs import question_for, task_for
from tocad.signatures import requests
from tocad.signatures.table import TEXT_TASKS
from tocad.text import ANY_CASE, SAME_CASE, is_a_list, is_letter, is_word

Inputs = dict[str, str]
_MUST_COME_LAST = ("contains_char", "contains_word", "spell")


class Reading(NamedTuple):
    text: str
    lines: list[str]
    steps: list[Inputs]
    """Each has a `task`, and that task's inputs but for its text."""


def text_and_steps(reading: str, request: str) -> tuple[str | None, list[str]]:
    """The text is None unless it was copied from the request."""
    first, *lines = lines_of(reading) or [""]
    text = first.removeprefix(requests.TEXT_LABEL)
    # The text may have several lines.
    while lines and (longer := re.search(rf"{re.escape(text)}\s+{re.escape(lines[0])}", request)):
        text, lines = longer[0], lines[1:]
    return text if first.startswith(requests.TEXT_LABEL) and text in request else None, lines


def reading_of(
    text: str | None,
    lines: list[str],
    known: Mapping[str, Inputs] = requests.STEPS,
    restate: Callable[[str], str] = str,
) -> Reading | None:
    """None unless each line is a `known` step that can be taken. `restate` words a line anew if it is none."""
    if not (text and lines):
        return None
    lines = [_in_known_words(line, text, known, restate) for line in lines]
    lines = [line for before, line in pairwise(["", *lines]) if not _is_done_already(line, before)]
    if is_word(text):  # a model calls any group of letters that it knows a word
        lines = [re.sub(r"^(\S+) word ", r"\1 ", line) for line in lines]
    steps = [step for line in lines for step in _steps_in(line, text, known)]
    if not all(steps):
        return None
    if any(step["task"] in _MUST_COME_LAST or task_for(step["task"]).kind == "number" for step in steps[:-1]):
        return None
    return Reading(text, lines, steps) if inputs_for(steps[0], text) and all(map(_is_possible, steps)) else None


def inputs_for(step: Inputs, text: str | None) -> Inputs | None:
    """None if the step cannot take this text or its own letters."""
    for inputs in _ways_to_take(step, text or ""):
        with suppress(ToCADError):
            question_for(inputs["task"], inputs)
            return inputs
    return None


def line_for(task: str) -> str:
    """A plan's line for a task that has none of ours: its name, and its inputs but for the text."""
    named = (f"{{{name}}}" for name in task_for(task).inputs[1:])
    return " ".join([task.replace("_", " "), *named])


def _in_known_words(line: str, text: str, known: Mapping[str, Inputs], restate: Callable[[str], str]) -> str:
    """A line that seems to name several letters is restated too: "count vowels" is not about v, o, w, e, l and s."""
    steps = _steps_in(line, text, known)
    if all(step and is_letter(step.get("target", "x")) for step in steps):
        return line
    return restate(line)


def _is_done_already(line: str, before: str) -> bool:
    """The letters that are taken from each word come joined."""
    return line == requests.JOIN and before.startswith("take ")


def _is_possible(step: Inputs) -> bool:
    return inputs_for(step, "x") is not None


def _steps_in(line: str, text: str, known: Mapping[str, Inputs]) -> list[Inputs]:
    """An empty step stands for a line that is unknown."""
    for wording, fixed in known.items():
        if match := re.fullmatch(re.sub(r"\\{(\w+)\\}", _value_pattern, re.escape(wording)), line):
            return _reversal_of(text) if fixed["task"] == "reverse" else [fixed | match.groupdict()]
    return [{}]


def _reversal_of(text: str) -> list[Inputs]:
    """A list is reversed by its items, and any other text by its characters."""
    if is_word(text):
        return [{"task": "reverse"}]
    if is_a_list(text):
        return [{"task": "reverse_words"}]
    return [{"task": "reverse_each"}, {"task": "reverse_words"}]


def _value_pattern(placeholder: re.Match[str]) -> str:
    return "(?P<{}>{})".format(placeholder[1], requests.VALUES.get(placeholder[1], r"\S+"))


def _ways_to_take(step: Inputs, text: str) -> Iterator[Inputs]:
    task, own = step["task"], {name: value for name, value in step.items() if name != "matching"}
    case_matters = step.get("matching") == ANY_CASE and (both := text + step["target"]) != both.lower()
    if not case_matters:
        yield own | {task_for(task).inputs[0]: text}
        yield own | {"sentence": text}
    if task in TEXT_TASKS:
        letters = {"item": step["target"], "other": step.get("new", ""), "matching": step.get("matching", SAME_CASE)}
        yield {"task": TEXT_TASKS[task], "sentence": text, **letters}
