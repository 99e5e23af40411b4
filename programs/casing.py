"""The case in which a word is shown. A program may recase a whole value, or the model's own items by their position.

A model reads a word in pieces, and writes the pieces that it is used to. Another case gives other pieces.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from tocad.programs.inputs import spaced
from tocad.programs.lines import groups_of
from tocad.signatures.forms import ALTERNATING, IN_PYTHON, LINES, OWN_CASE, PAIRS, TWO_CASES, WITH_MARKS
from tocad.signatures.steps import in_a_list, in_python
from tocad.text import script_of

Recase = Callable[[str], str]
RECASING = "recasing"


class View(NamedTuple):
    """A text as the model is shown it, and the form whose demos go with it."""

    name: str
    text: str
    form: str | None


@dataclass(frozen=True)
class Casing:
    """How one word, or one list of letters, may be shown. `casing_of` decides it."""

    own_form: str | None
    """For a text with capitals of its own, which no other case could give back."""
    alternates: bool
    in_capitals: bool
    in_two_cases: bool
    is_caseless: bool
    """Its script has no case, so it is set out in several ways instead."""

    def write(self, text: str) -> str:
        return text.upper() if self.in_capitals else text

    def read(self, reply: str) -> str:
        """Undoes `write`."""
        return reply.lower() if self.in_capitals else reply

    @property
    def joins_in_another_case(self) -> bool:
        return self.alternates or self.in_capitals

    def read_joined(self, reply: str) -> str:
        """Undoes any view of `to_join`."""
        return reply.lower() if self.joins_in_another_case else reply

    def to_join(self, letters: Sequence[str]) -> Iterator[View]:
        """Alternating case comes first. No word is written so, and so the model copies instead of correcting."""
        if self.is_caseless:
            yield View(IN_PYTHON, in_a_list(list(letters)), IN_PYTHON)
            yield View(PAIRS, "\n".join(map("|".join, groups_of(list(letters), 2))), PAIRS)
            yield View(LINES, "\n".join(letters), LINES)
            return
        if self.alternates:
            yield View(ALTERNATING, "\n".join(map(spaced, groups_of(alternating(letters, 1), 2))), PAIRS)
            yield View(f"{ALTERNATING}, other phase", spaced(alternating(letters, 0)), ALTERNATING)
        yield View("join", self.write(spaced(letters)), self.own_form)

    def to_spell(self, text: str) -> Iterator[View]:
        if self.is_caseless:
            yield View(LINES, text, LINES)
            yield View(IN_PYTHON, f"list({in_python(text)})", IN_PYTHON)
        elif both := self._with_other_case(text):
            yield both
        yield View("spell", text, None)

    def to_spell_back(self, text: str) -> Iterator[View]:
        """The first view has a joined text in the case in which the model wrote it. The others have other pieces."""
        if self.is_caseless and text:
            yield from self.to_spell(text)
            return
        as_written = View("as written", spaced([text] if text else []), self.own_form)
        yield (self._with_other_case(text) if self.alternates else None) or as_written
        swapped = self._with_other_case(text.swapcase())
        if self.alternates and swapped and text.swapcase().lower() == text.lower():
            yield swapped
        if self.in_capitals and text != text.upper():
            yield View("capitals", text.upper(), None)

    def to_cut(self, text: str) -> View:
        """A name such as `innerHTML` is one token, whose parts a model sees only in another case."""
        both = self._in_two_cases(text)
        return View(TWO_CASES, both, TWO_CASES) if both else View("as written", spaced([text] if text else []), None)

    def _with_other_case(self, text: str) -> View | None:
        if self.own_form or not (both := self._in_two_cases(text)):
            return None
        return View(TWO_CASES, both, WITH_MARKS if has_parts(text.lower()) else TWO_CASES)

    def _in_two_cases(self, text: str) -> str | None:
        """The text in another case and then as it is, if it has another."""
        other = next((other for other in (text.upper(), text.lower()) if other != text), None)
        return f"{other} = {text}" if self.in_two_cases and other else None


def casing_of(items: Sequence[str], without: Collection[str] = ()) -> Casing:
    """`items` are letters, or one whole word. `without` names forms that are not to be used."""
    text, recases = spaced(items), RECASING not in without
    is_lower = text == text.lower()
    return Casing(
        own_form=None if is_lower else OWN_CASE,
        alternates=recases and ALTERNATING not in without and can_alternate(items),
        # Capitals have shorter tokens, and look less like a misspelt word. Only ASCII surely survives the round trip.
        in_capitals=recases and is_lower and text.isascii(),
        in_two_cases=recases and TWO_CASES not in without,
        is_caseless=text.lower() == text.upper() and script_of(text) is not None,
    )


def lowered_name(items: Sequence[str], without: Collection[str] = ()) -> tuple[list[str], Recase]:
    """A word such as `York`, `(Yes,` or `MAX_LEN` in lower case, and what gives a reply its capitals back.

    Anything else stays as it is.
    """
    text = spaced(items)
    if RECASING not in without and ALTERNATING not in without and text != text.lower():
        for back in (str.upper, _capitalized):
            if back(text.lower()) == text:
                return [item.lower() for item in items], back
    return list(items), str


def _capitalized(text: str) -> str:
    """Also after an opening quote or bracket."""
    return str(regex.sub(r"\w.*", lambda rest: rest[0].capitalize(), text))


def has_parts(word: str) -> bool:
    """Whether it is more than one word, name, acronym, number or mark, as `get_id2` and `getId` are."""
    has_one_kind = regex.fullmatch(r"[\p{L}\p{M}]+|\d+|\X", word)
    return not (has_one_kind and word in (word.lower(), word.upper(), word.capitalize()))


def has_both_cases(text: str) -> bool:
    return text not in (text.lower(), text.upper())


def can_alternate(items: Sequence[str]) -> bool:
    """Whether alternating case changes the items, and lowering a reply undoes it."""
    return all(item == item.lower() for item in items) and any(map(has_capital, items))


def alternating(items: Sequence[str], phase: int) -> list[str]:
    """Every second item in capitals."""
    return [item.upper() if (place + phase) % 2 and has_capital(item) else item for place, item in enumerate(items)]


def has_capital(text: str) -> bool:
    """Whether capitals change it, and lower back to it in any position. Those of ß and of Greek's sigmas do not."""
    upper = text.upper()
    return upper != text and all(f"{x}{upper}{y}".lower() == f"{x}{text}{y}" for x, y in ("aa", "a ", " a"))
