"""What a reply says of a value that it mentions: it may state it as its result, deny it, or hedge."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import regex

from tocad.programs.calls.markup import QUOTES

RESULT = r"\b(?:answer|result|output|(?:new|final|resulting|edited|modified|updated|reversed) (?:word|string|sentence))"
STATING = (
    rf"{RESULT}(?:\*\*)?(?: is| would be| will be|[:：])|->|→|=>?|\bresult(?:s|ing) in"
    r"|\b(?:gives?(?: us| you)?|yields?|leaves(?: us with)?|becomes?|produces?|get|obtain|left with)"
)
FILLER = r"(?: (?:the word|the string|simply|just|still|now|therefore))?"
_DECORATION = "*_$: \t" + "".join(QUOTES) + "".join(QUOTES.values())
_NEARBY = 48  # characters. Nothing looks further, so the time grows with a reply's length alone


def pattern(text: str) -> Any:
    return regex.compile(text, regex.IGNORECASE | regex.MULTILINE)


def ending(text: str) -> Any:
    """Matches the end of a mention's `before`."""
    return pattern(rf"(?r)(?:{text})[:：]?(?:[{regex.escape(_DECORATION)}]*)\Z")


_STATES = ending(f"(?:{STATING}|{RESULT} (?:after|of) [^.]* is){FILLER}")
_LINKS = ending(rf"\b(?:is|be|remains|stays|as){FILLER}|[:：]")
_DENIES = ending(r"(?:\b(?:not|than|never|instead of)|n't)(?: be)?")
_OFFERS_ANOTHER = ending(r"\bor(?: maybe| perhaps| possibly)?")


class Mention:
    def __init__(self, value: str, text: str, span: tuple[int, int], *, is_declared: bool) -> None:
        """`is_declared` says that `text` is what followed an `Answer:`."""
        self.value, self.start = value, span[0]
        self.before = text[max(0, span[0] - _NEARBY) : span[0]].rpartition("\n")[2]
        self.after = text[span[1] : span[1] + _NEARBY].partition("\n")[0].lstrip(_DECORATION)
        self.opens_line = not self.before.strip(_DECORATION)
        self._is_declared = is_declared

    @cached_property
    def is_stated(self) -> bool:
        """As the result: after words that announce one, or on a line that is only that and maybe a remark."""
        stands_alone = self.opens_line and (self._is_declared or self.after[:1] in ("", ".", "("))
        return stands_alone or bool(_STATES.match(self.before))

    @property
    def is_linked(self) -> bool:
        """After a mere "is", which may introduce anything."""
        return bool(_LINKS.match(self.before))

    @property
    def is_denied(self) -> bool:
        return bool(_DENIES.match(self.before))

    @property
    def is_hedged(self) -> bool:
        return bool(_OFFERS_ANOTHER.match(self.before)) or self.after.lstrip(", (").lower().startswith("or ")


def best(mentions: Iterable[Mention], rank: Callable[[Mention], int], *, first: bool = False) -> str | None:
    """The last or the first of the highest rank. Rank 0 is no answer."""
    standing = sorted((one for one in mentions if not one.is_denied), key=lambda one: one.start, reverse=not first)
    chosen = max(standing, key=rank, default=None)
    return chosen.value if chosen and rank(chosen) and not chosen.is_hedged else None


def only(mentions: Iterable[Mention], stands_out: Callable[[Mention], bool]) -> str | None:
    """The last that stands out; or else the value that they all have."""
    standing = [one for one in mentions if not one.is_denied]
    return best(standing, (lambda _one: 1) if len({one.value for one in standing}) == 1 else stands_out)
