"""What counts as a letter and as a word. Checks only: nothing here takes a word apart for a program."""

import unicodedata
from itertools import pairwise

import regex

from tocad.errors import PastLimit, ToCADError

MAX_LETTERS = 100
MAX_TEXT = 10_000
SAME_CASE, ANY_CASE = "case-sensitive", "case-insensitive"
SPACE = "␣"
SCRIPTS = {
    "Arabic": "ar",
    "Bengali": "bn",
    "Cyrillic": "ru",
    "Devanagari": "hi",
    "Ethiopic": "am",
    "Greek": "el",
    "Hangul": "ko",
    "Hebrew": "he",
    "Tamil": "ta",
    "Katakana": "ja",
    "Hiragana": "ja",
    "Han": "zh",
}
"""Those beside Latin that have demos, and the language of these. Han is last, since Japanese has it too."""
_LETTER_OF = {script: regex.compile(rf"\p{{{script}}}") for script in ("Latin", *SCRIPTS)}
_MAX_CODE_POINTS = 32 * MAX_LETTERS
_WORD = regex.compile(rf"\X{{1,{MAX_LETTERS}}}")
_LETTER = regex.compile(r"\X")
_NUMBERS = {
    "places": (r"[0-9]{1,9}", "a whole number from 0 up"),
    "place": (r"[1-9][0-9]{0,8}|last", "a whole number from 1 up, or last"),
    "start": (r"[01]", "0 or 1"),
}
_NUMBER = regex.compile(
    r"([-−–－]|minus |negative )?(?=\.?\d)(\d{1,3}(?:(?:[,٬\s]|\{,\})\d{3})++|\d*+)([.٫．]\d++)?", regex.IGNORECASE
)
_FORBIDDEN = regex.compile(r"[\s\p{Cc}\p{Cs}]")


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def is_letter(text: str) -> bool:
    return bool(_LETTER.fullmatch(text))


def are_whole_letters(items: list[str]) -> bool:
    """A model may also cut too finely, as between `ल` and its vowel sign `े`."""
    return all(map(is_letter, items)) and not any(is_letter(first + second) for first, second in pairwise(items))


def has_gaps(text: str) -> bool:
    return any(map(str.isspace, text))


def visible(text: str) -> str:
    """With its white space written out, so that it is one item in a list between spaces."""
    return "".join(SPACE if one == " " else ascii(one)[1:-1] if one.isspace() else one for one in text)


def is_a_list(text: str) -> bool:
    """Whether it is single words with commas between them."""
    return bool(regex.fullmatch(r"[^\s,]++(, [^\s,]++)++", text))


def has_entries(text: str) -> bool:
    """The same, but an entry may have several words."""
    return bool(regex.fullmatch(r"([^\s,]++(?: [^\s,]++)*+)(?:, (?1))++", text))


def has_outer_marks(word: str) -> bool:
    return bool(regex.search(r"\A\W|\W\Z", word))


def plain_number(text: str, source: str = "") -> str:
    """One spelling for a number, such as 1250 for `1,250.0`. Any other text is unchanged.

    So is a number whose marks the question's own text, the `source`, has: they may be what it is about.
    """
    marks = regex.findall(r"[^\w\s]", text)
    if not (number := _NUMBER.fullmatch(text)) or (marks and all(mark in source for mark in marks)):
        return text
    whole, fraction = ("".join(str(int(one)) for one in number[part] or "" if one.isdecimal()) for part in (2, 3))
    return ("-" if number[1] else "") + (whole or "0") + f".{fraction}".rstrip("0").rstrip(".")


def scripts_in(text: str) -> set[str]:
    return {script for script, letter in _LETTER_OF.items() if letter.search(text)}


def script_of(text: str) -> str | None:
    """The first of `SCRIPTS` that it has."""
    return None if text.isascii() else next((one for one in SCRIPTS if _LETTER_OF[one].search(text)), None)


def checked_word(word: object) -> str:
    if not isinstance(word, str):
        raise ToCADError(f"the word must be text, not {word!r}")
    if not word:
        raise ToCADError("the word is empty")
    if len(word) > MAX_LETTERS and (len(word) > _MAX_CODE_POINTS or not _WORD.fullmatch(word)):
        raise PastLimit(f"the word is longer than the limit of {MAX_LETTERS} letters")
    if not word.isalnum() and _FORBIDDEN.search(word):  # the first test spares a long word list the slower one
        raise ToCADError(f"the word {word!r} holds a space or a control character")
    return nfc(word)


def is_word(word: object) -> bool:
    try:
        return bool(checked_word(word))
    except ToCADError:
        return False


def checked_letter(letter: object, role: str) -> str:
    if not letter:
        raise ToCADError(f"the {role} letter is missing")
    if not isinstance(letter, str) or not is_letter(letter) or _FORBIDDEN.search(letter):
        raise ToCADError(f"the {role} must be one letter, not {letter!r:.40}")
    return nfc(letter)


def checked_input(name: str, value: object) -> str:
    """A task's input, checked by what its name says that it is."""
    if name in ("word", "first", "second"):
        return checked_word(value)
    if name in ("item", "other") and isinstance(value, str) and value:
        return checked_word(value)
    if name in ("target", "new", "deleted", "anchor", "inserted", "replaced", "replacement"):
        return checked_letter(value, name)
    if name == "matching" and value not in (SAME_CASE, ANY_CASE):
        raise ToCADError(f"the matching must be {SAME_CASE} or {ANY_CASE}, not {value!r:.40}")
    if name in _NUMBERS and value not in (None, ""):
        pattern, expected = _NUMBERS[name]
        if not regex.fullmatch(pattern, str(value)):
            raise ToCADError(f"the {name} must be {expected}, not {value!r:.40}")
        return str(value)
    if not isinstance(value, str) or not value:
        raise ToCADError(f"the {name} is missing, or is not text")
    if len(value) > MAX_TEXT:
        raise PastLimit(f"the {name} is longer than the limit of {MAX_TEXT:,} characters")
    return nfc(value)
