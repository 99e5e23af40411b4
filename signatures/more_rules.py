"""Our rules that name no letter, or have settings. Each is written as a user's would be."""

from collections.abc import Mapping
from string import ascii_lowercase

from tocad.signatures.rule import Example, Rule
from tocad.signatures.vowels import KINDS_BY_TABLE, vowel_rule

KINDS = ("letter", "vowel", "consonant", "capital letter", "small letter", "digit", "punctuation mark")
CASES = ("upper case", "lower case", "the other case")
TABLE = r"\S+ with \S+(?:, \S+ with \S+)+"
# A model knows a letter's place, but not the letter at a place. It copies that only if the space before it is the same.
_ALPHABET = "To letters: " + " ".join(f"{place} = {letter}" for place, letter in enumerate(ascii_lowercase, 1))


def _example(word: str, becomes: dict[str, str], why: dict[str, str], new: str = "", **settings: str) -> Example:
    return Example(word, becomes, new=new, settings=settings, why=why)


SHIFT = Rule(
    "shift",
    question='Shift every letter of "{word}" {places} places forward in the alphabet.',
    rule="Shift forward by {places}",
    notes=_ALPHABET,
    undone_by="shift_back",
    examples=[
        _example(
            "zebra",
            {"z": "c", "e": "h", "b": "e", "r": "u", "a": "d"},
            {"z": "small z = 26, 26 + 3 = 29, 29 - 26 = 3, 3 = c", "e": "small e = 5, 5 + 3 = 8, 8 = h"},
            places="3",
        ),
        _example(
            "OTto’s",
            {"O": "V", "T": "A", "t": "a", "o": "v", "s": "z"},
            {
                "T": "capital t = 20, 20 + 7 = 27, 27 - 26 = 1, 1 = a, capital",
                "’": "’ is no letter",
                "O": "capital o = 15, 15 + 7 = 22, 22 = v, capital",
                "t": "small t = 20, 20 + 7 = 27, 27 - 26 = 1, 1 = a",
                "s": "small s = 19, 19 + 7 = 26, 26 = z",
            },
            places="7",
        ),
        _example(
            "‘Kiwi'7",
            {"K": "E", "i": "c", "w": "q"},
            {
                "7": "7 is no letter",
                "‘": "‘ is no letter",
                "'": "' is no letter",
                "K": "capital k = 11, 11 + 20 = 31, 31 - 26 = 5, 5 = e, capital",
                "w": "small w = 23, 23 + 20 = 43, 43 - 26 = 17, 17 = q",
            },
            places="20",
        ),
        _example(
            "hello",
            {"h": "p", "e": "m", "l": "t", "o": "w"},
            {"h": "small h = 8, 8 + 60 = 68, 68 - 52 = 16, 16 = p"},
            places="60",
        ),
    ],
)

SHIFT_BACK = Rule(
    "shift_back",
    question='Shift every letter of "{word}" {places} places back in the alphabet.',
    rule="Shift back by {places}",
    notes=_ALPHABET,
    undone_by="shift",
    examples=[
        _example(
            "cheud",
            {"c": "z", "h": "e", "e": "b", "u": "r", "d": "a"},
            {"c": "small c = 3, 3 - 3 = 0, 0 + 26 = 26, 26 = z", "u": "small u = 21, 21 - 3 = 18, 18 = r"},
            places="3",
        ),
        _example(
            "Vaav’h",
            {"V": "O", "a": "t", "v": "o", "h": "a"},
            {
                "V": "capital v = 22, 22 - 7 = 15, 15 = o, capital",
                "’": "’ is no letter",
                "a": "small a = 1, 1 - 7 = -6, -6 + 26 = 20, 20 = t",
                "h": "small h = 8, 8 - 7 = 1, 1 = a",
            },
            places="7",
        ),
        _example(
            "‘Ecqc'7",
            {"E": "K", "c": "i", "q": "w"},
            {
                "7": "7 is no letter",
                "‘": "‘ is no letter",
                "'": "' is no letter",
                "E": "capital e = 5, 5 - 20 = -15, -15 + 26 = 11, 11 = k, capital",
                "q": "small q = 17, 17 - 20 = -3, -3 + 26 = 23, 23 = w",
            },
            places="20",
        ),
        _example(
            "pmttw",
            {"p": "h", "m": "e", "t": "l", "w": "o"},
            {"p": "small p = 16, 16 - 60 = -44, -44 + 52 = 8, 8 = h"},
            places="60",
        ),
    ],
)

REPLACE_TABLE = Rule(
    "replace_table",
    question='In "{word}", replace {table}, all at once.',
    rule="Replace {table}",
    examples=[
        _example(
            "pepper",
            {"p": "r", "r": "9"},
            {"p": "the table has p with r", "e": "the table has no line for e", "r": "the table has r with 9"},
            table="p with r, r with 9",
        ),
        _example(
            "Otto",
            {"t": "ch", "o": "u"},
            {"O": "the table has no line for O", "t": "the table has t with ch"},
            table="o with u, k with b, t with ch",
        ),
        _example(
            "walrus",
            {"w": "s", "u": "!"},
            {"s": "the table has no line for s", "u": "the table has u with !"},
            table="w with s, u with !",
        ),
        _example("kiwi-7", {"i": "y"}, {"-": "the table has no line for -"}, table="m with n, i with y"),
    ],
)

RECASE = Rule(
    "recase",
    question='Write "{word}" in {case}.',
    rule="Write in {case}",
    examples=[
        _example(
            "Kiwi7",
            {"i": "I", "w": "W"},
            {"K": "K is a capital", "i": "i is small", "7": "7 has no case"},
            case="upper case",
        ),
        _example("McDufé2", {"M": "m", "D": "d"}, {"D": "D is a capital", "u": "u is small"}, case="lower case"),
        _example(
            "Otto's",
            {"O": "o", "t": "T", "o": "O", "s": "S"},
            {"O": "O is a capital", "t": "t is small", "'": "' has no case"},
            case="the other case",
        ),
        _example("elves", {"e": "E", "l": "L", "v": "V", "s": "S"}, {"v": "v is small"}, case="upper case"),
    ],
)


class _KindRule(Rule):
    """Which letters are vowels is a convention, so the baselines are told it just as stage 2 is."""

    def asked(self, inputs: Mapping[str, object]) -> str:
        question, is_enough = super().asked(inputs), inputs["kind"] not in KINDS_BY_TABLE
        return question if is_enough else f"{question} {vowel_rule(self.subject_in(inputs))}"

    def notes_for(self, letter: str) -> str:
        return vowel_rule(letter)

    def question_about(self, letter: str, target: str, new: str) -> str:
        """Without the rule, a model takes a letter with an accent for neither a vowel nor a consonant."""
        question = super().question_about(letter, target, new)
        is_doubtful = self.chosen["kind"] in KINDS_BY_TABLE and not letter.isascii()
        return f"{vowel_rule(letter)} {question}" if is_doubtful else question


# For each word: a kind, the word's letters of that kind, and what some of its letters are.
_OF_A_KIND = [
    ("walrus", "vowel", "au", {"a": "small vowel", "l": "small consonant"}),
    ("Otto's", "consonant", "ts", {"O": "capital vowel", "t": "small consonant", "'": "punctuation mark"}),
    ("Kiwi7", "letter", "Kiw", {"K": "capital consonant", "7": "digit"}),
    ("Elves!", "vowel", "Ee", {"E": "capital vowel", "v": "small consonant", "!": "punctuation mark"}),
    ("McDufé2", "digit", "2", {"2": "digit", "f": "small consonant"}),
    ("Zebra", "capital letter", "Z", {"e": "small vowel", "Z": "capital consonant"}),
    ("e.g.", "punctuation mark", ".", {".": "punctuation mark"}),
    ("hello", "letter", "helo", {"o": "small vowel"}),
]


def _of_a_kind(result: str, news: str = "") -> list[Example]:
    """`result` is what a letter of the kind becomes, with a place for the `letter` and the `new` one."""
    examples = []
    for place, (word, kind, found, shown) in enumerate(_OF_A_KIND):
        new = news[place] if news else ""
        why = {
            one: f"{one} is a {what}. Is a {what} a {kind}? {'Yes' if one in found else 'No'}"
            for one, what in shown.items()
        }
        becomes = {one: result.format(letter=one, new=new) for one in found}
        examples.append(_example(word, becomes, why, new, kind=kind))
    return examples


DELETE_KIND = _KindRule(
    "delete_kind",
    question='Delete every {kind} in "{word}".',
    rule="Delete every {kind}",
    examples=_of_a_kind(""),
)
REPLACE_KIND = _KindRule(
    "replace_kind",
    question='Replace every {kind} with "{new}" in "{word}".',
    rule="Replace every {kind} with {new}",
    examples=_of_a_kind("{new}", news="k#b5jy-m"),
)
DOUBLE_KIND = _KindRule(
    "double_kind",
    question='Double every {kind} in "{word}".',
    rule="Double every {kind}",
    examples=_of_a_kind("{letter}{letter}"),
)
COUNT_KIND = _KindRule(
    "count_kind",
    question='Count every {kind} in "{word}". Answer in digits.',
    rule="Keep every {kind} and delete all other characters",
    counts=True,
    examples=_of_a_kind("{letter}"),
)

MORE_RULES = (SHIFT, SHIFT_BACK, REPLACE_TABLE, RECASE, DELETE_KIND, REPLACE_KIND, DOUBLE_KIND, COUNT_KIND)
