"""Guesses at how a reply goes on, for the model to check in one pass. A guess changes the time, never the text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from tocad.models.backend import Turn
from tocad.models.local.chat import ChatFormat

_LONGEST_QUESTION = 800  # characters; a form's lines may grow with the square of it
_LONGEST_MATCH, _SHORTEST_MATCH = 4, 2
_LOOK_BACK = 1024

Form = Callable[[list[str]], str]
"""Writes a reply from a question's items."""


@dataclass
class Drafter:
    """Replies mostly copy their question, in the form that the last demo shows."""

    turns: list[Turn]
    chat: ChatFormat
    _last_guess: list[int] = field(default_factory=list)
    """The whole reply. It stands for as long as the model keeps to it."""

    def __call__(self, prompt: list[int], reply: list[int]) -> list[int]:
        if self._last_guess and self._last_guess[: len(reply)] == reply:
            return self._last_guess[len(reply) :]
        if self._expected and (rest := rest_of(self._expected, self.chat.decode(reply))) is not None:
            self._last_guess = reply + self.chat.encode_text(rest)
            return self._last_guess[len(reply) :]
        return repeated_after((prompt + reply)[-_LOOK_BACK:]) if reply else []

    @cached_property
    def _expected(self) -> str | None:
        if len(self.turns) < 3:
            return None
        demo_question, demo_reply, question = (turn["content"] for turn in self.turns[-3:])
        return expected_reply(demo_question, demo_reply, question)


def expected_reply(demo_question: str, demo_reply: str, question: str) -> str | None:
    """What the question's reply would be if it copied the question as the demo's reply does."""
    if max(len(demo_question), len(question)) > _LONGEST_QUESTION:
        return None
    for shown, items in zip(_readings(demo_question), _readings(question), strict=True):
        by_line = [_line_form(shown, demo_reply)] if shown and "\n" in demo_reply else []
        for form in (" ".join, "".join, ", ".join, *by_line):
            pairs = zip(form(shown).split("\n"), demo_reply.split("\n"), strict=False)
            if 2 * sum(guess == line for guess, line in pairs) > demo_reply.count("\n"):
                return form(items)
    return None


def rest_of(expected: str, written: str) -> str | None:
    """The rest of `expected`. Once a line has gone its own way, the guess goes on at the next."""
    *done, current = written.split("\n")
    lines = expected.split("\n")[len(done) :]
    if not lines or (len(lines) == 1 and not lines[0].startswith(current)):
        return None
    return "\n".join([lines[0][len(current) :] if lines[0].startswith(current) else "", *lines[1:]])


def repeated_after(tokens: list[int]) -> list[int]:
    """What followed the last few tokens when they last occurred. A loop is guessed to go on."""
    for size in range(_LONGEST_MATCH, _SHORTEST_MATCH - 1, -1):
        ending = tokens[-size:]
        for end in range(len(tokens) - 1, size - 1, -1):
            if tokens[end - size : end] == ending:
                return (tokens[end:] * size**2)[: size**2]  # a longer match is trusted further
    return []


def _readings(question: str) -> list[list[str]]:
    """What a reply may copy: the items at the question's end, or its last word's characters."""
    items, last_word = question.rpartition(": ")[2], question.rpartition(" ")[2]
    return [items.split(), list(last_word), list(last_word.lower()), items.split(", "), items.split("\n ")]


def _line_form(shown: list[str], demo_reply: str) -> Form:
    """A line per item, modelled on the demo's last line, which names its item and maybe all items so far."""
    last, whole = shown[-1], "".join(shown)
    pieces = re.split(f"({re.escape(whole)}|{re.escape(last)})", demo_reply.rpartition("\n")[2])

    def write(items: list[str]) -> str:
        fillings = ({whole: so_far, last: item} for item, so_far in zip(items, accumulate(items), strict=True))
        return "\n".join("".join(filling.get(piece, piece) for piece in pieces) for filling in fillings).lstrip()

    return write
