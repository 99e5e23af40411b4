"""Word lists. Frequencies come from wordfreq (Robyn Speer; data under CC BY-SA 4.0)."""

import hashlib
import random
import string
from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import chain, islice, zip_longest

import regex
import wordfreq

from tocad.data.demo_words import demo_words
from tocad.data.letters import letters_of
from tocad.errors import ToCADError
from tocad.text import MAX_LETTERS, nfc

SPLIT_SIZES = {"test": 1000, "train": 1000, "dev": 300}
_ENGLISH_SOURCES = ("frequent", "long", "repeated", "random", "mixed", "lengths", "counts", "absent", "identifiers")
SEEDED_SOURCES = ("random", "mixed", "lengths")
_MARKS = "-_.'@#&+!?/"
# A language's list also has foreign names and English words.
_SCRIPTS = {
    **dict.fromkeys(("ar", "fa", "ur"), "Arabic"),
    **dict.fromkeys(("bg", "mk", "ru", "uk"), "Cyrillic"),
    "bn": "Bengali",
    "el": "Greek",
    "he": "Hebrew",
    "hi": "Devanagari",
    "ja": "Han Hiragana Katakana",
    "ko": "Hangul",
    "ta": "Tamil",
    "zh": "Han",
}
# Saved demos have these too. Skipping them would move every later word, and so change the dev words of stored runs.
_DROPPED_FROM_TRAIN = {"mouth", "singing"}
_LENGTHS = range(3, 41)


def in_cute(word: str) -> bool:
    """Known offline from short hashes of CUTE's words. A chance collision only sets a word aside."""
    return hashlib.sha256(word.encode()).hexdigest()[:6] in _cute_hashes()


@cache
def split_words(source: str, seed: int) -> dict[str, list[str]]:
    """The test words come first in the source; train and dev share the next ones at random."""
    if source == "absent":  # its rows differ by their targets
        return split_words("frequent", 0)
    reserved: set[str] = set(demo_words() - _DROPPED_FROM_TRAIN)
    if source != "frequent":  # prompts are tuned on the frequent source's train and dev words
        frequent = split_words("frequent", 0)
        reserved.update(frequent["train"], frequent["dev"], _DROPPED_FROM_TRAIN)
    words = (word for word in _candidates(source, seed) if word.lower() not in reserved)
    test = list(islice(words, SPLIT_SIZES["test"]))
    tested = set(frequent["test"]) if source == "counts" else ()  # one run has rows of both sources
    untested = (word for word in words if not in_cute(word) and word not in tested)
    tuning = list(islice(untested, SPLIT_SIZES["train"] + SPLIT_SIZES["dev"]))
    if source == "de":
        test, tuning = _as_german_is_written(test), _as_german_is_written(tuning)
    random.Random(0).shuffle(tuning)
    train = [word for word in tuning[SPLIT_SIZES["dev"] :] if word not in _DROPPED_FROM_TRAIN]
    return {"test": test, "train": train, "dev": tuning[: SPLIT_SIZES["dev"]]}


def language_of(source: str) -> str:
    """The `wordfreq` language of a word source."""
    source = source.strip().lower()
    return "en" if source in _ENGLISH_SOURCES else source


def alphabet_of(source: str, words: list[str]) -> list[str]:
    if source == "mixed":
        return list(string.ascii_letters + string.digits + _MARKS)
    if source == "identifiers":
        return list(string.ascii_letters + string.digits + "_.-")
    if source in _ENGLISH_SOURCES:
        return list(string.ascii_lowercase)
    letters = Counter(letter for word in words for letter in letters_of(word.lower()))
    return sorted(letter for letter, _ in letters.most_common(40))


def _candidates(source: str, seed: int) -> Iterator[str]:
    if source == "random":
        chance = random.Random(seed)
        drawn = ("".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 10))) for _ in range(5000))
        yield from dict.fromkeys(drawn)
        return
    if source in ("mixed", "lengths"):
        make, chance = _mixed if source == "mixed" else _of_length, random.Random(seed)
        # Rarer than the words of the other sources' splits, so that none was tuned on.
        words = list(islice(_candidates("frequent", 0), 5000, 15000))
        yield from dict.fromkeys(make(words, chance, number) for number in range(5000))
        return
    if source == "identifiers":
        yield from files("tocad.data").joinpath("identifiers.txt").read_text("utf-8").split()
        return
    if source == "counts":
        yield from _by_most_of_a_letter()
        return
    english = source in _ENGLISH_SOURCES
    if not english and source not in wordfreq.available_languages():
        languages = " ".join(sorted(wordfreq.available_languages()))
        raise ToCADError(f"unknown word source {source!r}: use {', '.join(_ENGLISH_SOURCES)} or one of {languages}")
    scripts = "".join(rf"\p{{scx={name}}}" for name in _SCRIPTS.get(source, "Latin").split())
    spelling = regex.compile("[a-z]+" if english else rf"(?:(?=[{scripts}])[\p{{L}}\p{{M}}])+")
    shortest = 12 if source == "long" else 3
    for word in wordfreq.iter_wordlist("en" if english else source):
        if len(word) >= shortest and spelling.fullmatch(word):
            letters = letters_of(word)
            if shortest <= len(letters) <= MAX_LETTERS and (source != "repeated" or len(set(letters)) < len(letters)):
                yield regex.sub("σ$", "ς", nfc(word))  # wordfreq folds Greek's final sigma


def _by_most_of_a_letter() -> Iterator[str]:
    """In turn, a word whose commonest letter occurs once, twice, and so on up to five times or more."""
    groups: list[list[str]] = [[] for _ in range(5)]
    for word in filter(regex.compile(r"(?!.*(.)\1\1)[a-z]{3,}").fullmatch, wordfreq.iter_wordlist("en")):  # no "sooo"
        groups[min(5, max(map(word.count, word))) - 1].append(word)
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def _as_german_is_written(words: list[str]) -> list[str]:
    """`wordfreq` has no capitals, and writes ss for ß. The forms in the file are model-labelled."""
    forms = files("tocad.data").joinpath("german_forms.txt").read_text("utf-8").split()
    written = {form.casefold(): form for form in forms}
    return [written.get(word, word) for word in words]


def _mixed(words: list[str], chance: random.Random, _number: int) -> str:
    """Like a user name or a password: a word with capitals, a mark and digits."""
    letters = [letter.upper() if chance.random() < 0.3 else letter for letter in chance.choice(words)]
    letters[0] = letters[0].upper()
    letters.insert(chance.randint(1, len(letters)), chance.choice(_MARKS))
    return "".join(letters) + str(chance.randrange(100))


def _of_length(words: list[str], chance: random.Random, number: int) -> str:
    """Each length in turn, from words that are run together and cut to fit."""
    length, text = _LENGTHS[number % len(_LENGTHS)], ""
    while len(text) < length:
        text += chance.choice(words)
    return text[:length]


@cache
def _cute_hashes() -> frozenset[str]:
    return frozenset(files("tocad.data").joinpath("cute_hashes.txt").read_text().split())
