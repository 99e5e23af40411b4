"""The truth of tasks that treat a word one letter at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

import regex

from tocad.signatures.rule import Rule
from tocad.text import nfc


def letters_of(word: str) -> list[str]:
    """The word's grapheme clusters, in NFC."""
    return list(regex.findall(r"\X", nfc(word)))


def any_letter(letters: list[str], target: str, alphabet: list[str]) -> list[str]:
    return alphabet


def other_letter(letters: list[str], target: str, alphabet: list[str]) -> list[str]:
    return [letter for letter in alphabet if letter != target]


def letter_of_the_word(letters: list[str], target: str, alphabet: list[str]) -> list[str]:
    return [letter for letter in letters if letter != target] or other_letter(letters, target, alphabet)


@dataclass(frozen=True)
class LetterRule:
    """The answer is the edited word."""

    edit: Callable[..., list[str]]
    """What one letter becomes, given the target, the new letter and, by name, any settings."""
    new_letters: Callable[[list[str], str, list[str]], list[str]] | None = None
    """The choices for a drawn row's new letter."""
    settings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The choices for each of its settings."""
    rule: Rule | None = None
    """The user's rule whose truth this is."""

    def becomes(self, letter: str, inputs: Mapping[str, str]) -> list[str]:
        return self.edit(letter, inputs["target"], inputs["new"], **{name: inputs[name] for name in self.settings})

    def edited(self, inputs: Mapping[str, str]) -> list[str]:
        return [item for letter in letters_of(inputs["word"]) for item in self.becomes(letter, inputs)]

    def truth(self, inputs: Mapping[str, str]) -> str:
        return "".join(self.edited(inputs))

    def draw(self, word: str, chance: Random, alphabet: list[str], repeated: bool) -> dict[str, str]:
        """The paper's recipe: a random letter of the word, and a random new one."""
        letters = letters_of(word)
        target = chance.choice([letter for letter in letters if not repeated or letters.count(letter) > 1])
        new = chance.choice(self.new_letters(letters, target, alphabet)) if self.new_letters else ""
        settings = {name: chance.choice(choices) for name, choices in self.settings.items()}
        return {"word": word, "target": target, "new": new, **settings}

    def missed_some(self, inputs: Mapping[str, str], answer: str) -> bool:
        ends = {0}  # how far into the answer the letters so far can reach, each edited or not
        for letter in letters_of(inputs["word"]):
            forms = {letter, "".join(self.becomes(letter, inputs))}
            ends = {end + len(form) for end in ends for form in forms if answer.startswith(form, end)}
        return len(answer) in ends


class LetterCount(LetterRule):
    """The answer is the number of letters that the rule keeps."""

    def truth(self, inputs: Mapping[str, str]) -> str:
        return str(len(self.edited(inputs)))

    def missed_some(self, inputs: Mapping[str, str], answer: str) -> bool:
        return answer.isdecimal() and int(answer[:9]) < len(self.edited(inputs))
