"""The truth of the rules in `signatures/more_rules.py`, and of the tasks on places."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from string import ascii_lowercase, ascii_uppercase

import regex

from tocad.data.letters import LetterCount, LetterRule, any_letter, letters_of
from tocad.errors import NoTruth, ToCADError
from tocad.signatures.more_rules import CASES, KINDS, TABLE
from tocad.signatures.vowels import ALPHABETS, KINDS_BY_TABLE
from tocad.text import is_a_list

_KINDS = {
    "letter": r"\p{L}",
    "capital letter": r"\p{Lu}",
    "small letter": r"\p{Ll}",
    "digit": r"\p{Nd}",
    "punctuation mark": r"\p{P}",
}
_CASES: dict[str, Callable[[str], str]] = dict(zip(CASES, (str.upper, str.lower, str.swapcase), strict=True))
_PLACES = {"places": [str(places) for places in range(1, 26)]}
_TABLES = {"table": ["a with 4, e with 3, o with 0", "e with i, i with e", "n with m, s with sh, t with d"]}
_DRAWN_KINDS = {"kind": ["vowel", "consonant", "letter"]}
_KIND_OF = {
    letter: kind
    for alphabet in ALPHABETS.values()
    for kind, letters in (("vowel", alphabet.vowels), ("consonant", alphabet.consonants), ("sign", alphabet.signs))
    for letter in letters
}


class _Recasing(LetterRule):
    """A letter's case can depend on its place, as Greek's final sigma does. So the word is recased whole."""

    def edited(self, inputs: Mapping[str, str]) -> list[str]:
        return self.becomes(inputs["word"], inputs)


def _shifted(letter: str, places: int) -> list[str]:
    if regex.match(r"(?!\p{Latin})\p{L}", letter):
        raise NoTruth(f"a shift is of the letters a to z, and is not defined for {letter!r}")
    for alphabet in map(list, (ascii_lowercase, ascii_uppercase)):
        if letter in alphabet:
            return [alphabet[(alphabet.index(letter) + places) % len(alphabet)]]
    return [letter]


def _looked_up(letter: str, _target: str, _new: str, table: str) -> list[str]:
    pairs = dict(re.findall(r"(\S+) with (\S+?)(?:, |$)", table))
    if not re.fullmatch(TABLE, table) or any(letters_of(one)[1:] for one in pairs):
        raise ToCADError(f"a table pairs two or more single letters, as in 'a with 4, e with 3', not {table!r:.60}")
    return letters_of(pairs.get(letter, letter))


def _recased(letter: str, _target: str, _new: str, case: str) -> list[str]:
    if case not in CASES:
        raise ToCADError(f"the case must be one of {', '.join(CASES)}, not {case!r:.40}")
    return letters_of(_CASES[case](letter))


def _is_a(kind: str, letter: str) -> bool:
    if kind not in KINDS:
        raise ToCADError(f"the kind must be one of {', '.join(KINDS)}, not {kind!r:.40}")
    if kind not in KINDS_BY_TABLE:
        return bool(regex.match(_KINDS[kind], letter))
    small = letter.lower()  # й is looked up whole first, since it is no и with an accent
    its_kind = _KIND_OF.get(small[0]) or _KIND_OF.get(unicodedata.normalize("NFD", small)[0])
    if its_kind is None and regex.match(r"(?!\p{Lm})\p{L}", letter):
        raise NoTruth(f"vowels are defined for the usual Latin, Cyrillic and Greek letters, and not for {letter!r}")
    return its_kind == kind


MORE_TRUTHS = {
    "shift": LetterRule(lambda letter, target, new, places: _shifted(letter, int(places)), None, _PLACES),
    "shift_back": LetterRule(lambda letter, target, new, places: _shifted(letter, -int(places)), None, _PLACES),
    "replace_table": LetterRule(_looked_up, None, _TABLES),
    "recase": _Recasing(_recased, None, {"case": ["upper case", "the other case"]}),
    "delete_kind": LetterRule(
        lambda letter, target, new, kind: [] if _is_a(kind, letter) else [letter], None, {"kind": KINDS[1:3]}
    ),
    "replace_kind": LetterRule(
        lambda letter, target, new, kind: [new if _is_a(kind, letter) else letter], any_letter, _DRAWN_KINDS
    ),
    "double_kind": LetterRule(
        lambda letter, target, new, kind: [letter, letter] if _is_a(kind, letter) else [letter], None, _DRAWN_KINDS
    ),
    "count_kind": LetterCount(
        lambda letter, target, new, kind: [letter] if _is_a(kind, letter) else [], None, _DRAWN_KINDS
    ),
}


def letters_alone(word: str) -> list[str]:
    """Without its marks and digits."""
    return [letter for letter in letters_of(word) if _is_a("letter", letter)]


def nth_letters(row: Mapping[str, str]) -> str:
    """A word that is too short gives none."""
    place = slice(-1, None) if row["place"] == "last" else slice(int(row["place"]) - 1, int(row["place"]))
    return "".join(letter for word in row["sentence"].split() for letter in letters_alone(word)[place])


def places_of_target(row: Mapping[str, str]) -> list[str]:
    numbered = enumerate(letters_of(row["word"]), int(row["start"]))
    if places := [str(place) for place, letter in numbered if letter == row["target"]]:
        return places
    raise ToCADError(f"{row['word']!r} has no {row['target']!r}, which therefore has no place")


def each_word_backwards(row: Mapping[str, str]) -> str:
    return re.sub(r"\S+", lambda word: "".join(reversed(letters_of(word[0]))), row["sentence"])


def words_backwards(row: Mapping[str, str]) -> str:
    """Each gap stays between its two words, and so do the commas of a list."""
    if is_a_list(text := row["sentence"]):
        return ", ".join(reversed(text.split(", ")))
    return "".join(reversed(re.split(r"(\s+)", text)))
