"""What each `Rule` truly makes of a letter: ours, and those that users give a truth."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from string import ascii_lowercase, ascii_uppercase

import regex

from tocad.data.letters import LetterCount, LetterRule, any_letter, letter_of_the_word, letters_of, other_letter
from tocad.errors import NoTruth, ToCADError
from tocad.signatures.more_rules import CASES, KINDS, TABLE
from tocad.signatures.rule import Rule
from tocad.signatures.tasks import BUILT_IN_TASKS, KNOWN_TASKS
from tocad.signatures.vowels import ALPHABETS, KINDS_BY_TABLE
from tocad.terminal import describe_with_type

Edit = Callable[..., str]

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


RULE_TRUTHS = {
    "deletion": LetterRule(lambda letter, target, new: [] if letter == target else [letter]),
    "insertion": LetterRule(lambda letter, target, new: [letter, new] if letter == target else [letter], any_letter),
    "substitution": LetterRule(lambda letter, target, new: [new if letter == target else letter], other_letter),
    "swap": LetterRule(
        lambda letter, target, new: [new if letter == target else target if letter == new else letter],
        letter_of_the_word,
    ),
    "count": LetterCount(lambda letter, target, new: [letter] if letter == target else []),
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


def truth_of_rule(name: str) -> LetterRule:
    """A user's rule has one only if `truth_of` was given the very rule that now has the name."""
    rule = name if isinstance(name, Rule) else KNOWN_TASKS.get(name)
    truth = RULE_TRUTHS.get(name)
    if truth is None or (truth.rule and not (truth.rule is rule is KNOWN_TASKS[name])):
        raise ToCADError(f"the rule {name} has no truth, or was defined again: give it one with @tocad.truth_of")
    return truth


def truth_of(rule: Rule) -> Callable[[Edit], Edit]:
    """Decorates the function that says what one letter becomes under `rule`, given the target and the new letter.

    It gets any settings by name, as text. A generated row takes each from one of the rule's examples.
    It makes the rule's rows and scores them. No program can reach it.
    """

    def define(edit: Edit) -> Edit:
        def letters(letter: str, target: str, new: str, **settings: str) -> list[str]:
            try:
                return letters_of(edit(letter, target, new, **settings))
            except Exception as error:
                raise ToCADError(
                    f"the truth of {rule} gave no text for {letter!r} ({describe_with_type(error)})"
                ) from error

        for example in rule.examples:
            for letter, shown in rule.results_of(example):
                if (true := letters(letter, example.target, example.new, **example.settings)) != shown:
                    becomes = f"{letter!r} becomes {''.join(shown)!r}, but by its truth {''.join(true)!r}"
                    raise ToCADError(f"in the example {example.word!r} of {rule}, {becomes}")
        settings = {name: [example.settings[name] for example in rule.examples] for name in rule.settings}
        new_letters = other_letter if "new" in rule.inputs else None
        RULE_TRUTHS[str(rule)] = (LetterCount if rule.counts else LetterRule)(letters, new_letters, settings, rule)
        return edit

    if not isinstance(rule, Rule) or rule in BUILT_IN_TASKS:
        raise ToCADError(f"truth_of takes a tocad.Rule of your own, not {rule!r}")
    return define
