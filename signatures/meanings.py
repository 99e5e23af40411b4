"""Choosing by meaning, which a word's letters cannot help."""

import dspy


# Asked only for its choice, a small model often takes the option that looks like the word.
class RelatedSignature(dspy.Signature):
    """Say in a few words what the word and each option mean.
    Then name the option whose meaning is more related to the word's."""

    words: str = dspy.InputField()
    lines: str = dspy.OutputField()


WORDS = "Word: {}\nOptions: {}, {}"
