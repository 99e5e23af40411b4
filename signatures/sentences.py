"""The three stages for a sentence, whose words and marks stand for letters."""

import dspy


class SplitSentenceSignature(dspy.Signature):
    """Copy the text exactly, with a space between all its words and punctuation marks. Never correct it."""

    sentence: str = dspy.InputField()
    words: str = dspy.OutputField()


class EditWordsSignature(dspy.Signature):
    """Write one line per word or mark: the word, whether it is a word to find, then ->, then what it becomes.
    Write "" for a deleted word. Capitals matter. A word with no stays as it is."""

    rule: str = dspy.InputField()
    words: str = dspy.InputField()
    lines: str = dspy.OutputField()


class JoinWordsSignature(dspy.Signature):
    """Copy the words exactly, with no space before a punctuation mark. It is usually nonsense: never correct it."""

    words: str = dspy.InputField()
    sentence: str = dspy.OutputField()


# Told to replace a word, a model picks the place where the new one makes sense. So it first says yes or no to each.
RULES = {
    "del_word": 'Find "{item}" and delete it',
    "ins_word": 'Find "{item}" and write "{item} {other}" for it',
    "sub_word": 'Find "{item}" and write "{other}" for it',
    "swap_word": 'Find "{item}" and write "{other}" for it. Find "{other}" and write "{item}" for it',
}
