"""Choosing by meaning, which a word's letters cannot help."""

import dspy


# Asked only for its choice, a small model often takes the option that looks like the word.
class RelatedSignature(dspy.Signature):
    """Say in a few words what the word and each option mean.
    Then name the option whose meaning is more related to the word's."""

    words: str = dspy.InputField()
    lines: str = dspy.OutputField()


WORDS = "Word: {}\nOptions: {}, {}"
# The word and its two options, each with its meaning, and then the answer.
_MEANINGS = [
    ({"walrus": "an animal", "wardus": "no word", "seal": "an animal"}, "seal"),
    ({"hello": "a greeting", "hi": "a greeting", "cello": "an instrument"}, "hi"),
    ({"ought": "a modal verb", "sought": "looked for", "shall": "a modal verb"}, "shall"),
    ({"eleven": "a number", "ninety": "a number", "elves": "fairy folk"}, "ninety"),
    ({"beneath": "a position", "below": "a position", "bequeath": "to hand down"}, "below"),
    ({"tongue": "a body part", "tonga": "a country", "mouth": "a body part"}, "mouth"),
]
RELATED = [
    {
        "words": WORDS.format(*meanings),
        "lines": "\n".join([*(f"{word}: {meaning}" for word, meaning in meanings.items()), f"Answer: {answer}"]),
    }
    for meanings, answer in _MEANINGS
]
