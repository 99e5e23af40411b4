"""Which letters are vowels. Prompts state this table, and the truths follow it."""

from typing import NamedTuple

import regex


class Alphabet(NamedTuple):
    """Small letters. One that is not listed is of the kind of the letter under its accents."""

    vowels: str
    consonants: str
    doubtful: str
    """The consonant that a reader might take for a vowel."""
    signs: str = ""


ALPHABETS = {
    "Latin": Alphabet("aeiouæœøı", "bcdfghjklmnpqrstvwxyzßđðþłħŋ", "y"),
    "Cyrillic": Alphabet("аеёиоуыэюяіїє", "бвгджзйклмнпрстфхцчшщўґђјљњћџѕ", "й", signs="ьъ"),
    "Greek": Alphabet("αεηιουω", "βγδζθκλμνξπρσςτφχψ", ""),
}
KINDS_BY_TABLE = ("vowel", "consonant")
_IN_ENGLISH = "The vowels are a, e, i, o and u, in either case. All other letters, y too, are consonants."


def vowel_rule(text: str) -> str:
    """In words, for the scripts that the text has."""
    used = [alphabet for script, alphabet in ALPHABETS.items() if regex.search(rf"\p{{{script}}}", text)]
    if text.isascii() or not used:
        return _IN_ENGLISH
    vowels, doubtful, signs = ("".join(getattr(one, part) for one in used) for part in ("vowels", "doubtful", "signs"))
    neither = f" {_listed(signs)} are neither vowels nor consonants." if signs else ""
    others = f"All other letters, {_listed(doubtful)} too," if doubtful else "All other letters"
    return f"The vowels are {_listed(vowels)}, in either case and with any accent.{neither} {others} are consonants."


def _listed(letters: str) -> str:
    return " and ".join(filter(None, (", ".join(letters[:-1]), letters[-1])))
