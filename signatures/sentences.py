"""The three stages for a sentence, whose words and marks stand for letters."""

import dspy

from tocad.signatures.other_tasks import KIWI, OTHER_WORDINGS, OTTO, PEPPER, WALRUS
from tocad.signatures.tasks import NOTHING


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
_RESULTS = {
    "del_word": {"{item}": NOTHING},
    "ins_word": {"{item}": "{item} {other}"},
    "sub_word": {"{item}": "{other}"},
    "swap_word": {"{item}": "{other}", "{other}": "{item}"},
}


def _apart(sentence: str) -> str:
    return sentence.translate({ord(mark): f" {mark}" for mark in ",.!?"})


def _edit_demo(task: str, solved: dict[str, str]) -> dict[str, str]:
    results = {word.format(**solved): result.format(**solved) for word, result in _RESULTS[task].items()}
    words = _apart(solved["sentence"])
    lines = (f"{word}: {'yes' if word in results else 'no'} -> {results.get(word, word)}" for word in words.split())
    return {"task": task, "rule": RULES[task].format(**solved), "words": words, "lines": "\n".join(lines)}


_TEXTS = [WALRUS, KIWI, OTTO, PEPPER, "green said, that and Mia didn't stay of?", "the plant,, When we we rains."]
SPLIT = [{"sentence": text, "words": _apart(text)} for text in _TEXTS]
# A check asks about a few words, which need not end a sentence nor hold the one that the rule names.
_FEW_WORDS = [
    {"sentence": "a kiwi", "item": "kiwi", "other": "ripe"},
    {"sentence": "to the plant in", "item": "rains", "other": "stay"},
    {"sentence": "said", "item": "said", "other": "ice"},
]
_SMALL_WORDS = {"sentence": "Mia, is a plant in ice?", "item": "a", "other": "Mia"}
EDIT = [
    _edit_demo(task, one)
    for task in RULES
    for one in (*_FEW_WORDS, *OTHER_WORDINGS[task].solved[:-1], _SMALL_WORDS, OTHER_WORDINGS[task].solved[-1])
]
JOIN = [
    {"words": _apart(text), "sentence": text}
    for text in [*(OTHER_WORDINGS[task].solved[place]["answer"] for place, task in enumerate(RULES)), *_TEXTS[4:]]
]
