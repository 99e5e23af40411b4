"""Edits of any text: it may have several words, and the target several letters in either case."""

import dspy

from tocad.signatures.tasks import NOTHING
from tocad.text import ANY_CASE, SAME_CASE


class ListWordsSignature(dspy.Signature):
    """Copy the text with one word on each line. Punctuation stays with its word. Never correct the spelling."""

    text: str = dspy.InputField()
    words: str = dspy.OutputField()


class OneLineSignature(dspy.Signature):
    """Copy the words onto one line, with a space between them. They are usually misspelt: never correct them."""

    words: str = dspy.InputField()
    text: str = dspy.OutputField()


class EditRunsSignature(dspy.Signature):
    """Go through the letters from left to right. Write a line for each letter: the letter, then ->, then what it
    becomes. Letters that match the rule together share one line. Write "" for nothing. Write nothing else."""

    rule: str = dspy.InputField()
    letters: str = dspy.InputField()
    lines: str = dspy.OutputField()


SOUGHT = {SAME_CASE: '"{item}"', ANY_CASE: '"{item}" or "{other_case}", in any case'}
RULES = {
    "del_text": "Delete every {sought}",
    "ins_text": 'Add "{other}" after every {sought}',
    "sub_text": 'Write "{other}" for every {sought}',
    "count_text": 'Write "x" for every {sought}, and delete all other letters',
}
_TEXTS = ["Prto Rco", "the wlrus sw the ice, and it brxoke.", "Ottoo's kiwwi", "a b hllo-wrld 42"]
LIST_WORDS = [{"text": text, "words": "\n".join(text.split())} for text in ["Puerto Rico", *_TEXTS[1:]]]
ONE_LINE = [{"words": "\n".join(text.split()), "text": text} for text in _TEXTS]
# The item, what is added, and a word's letters between commas, with each match as one piece in brackets.
_MATCHES = [
    ("p e", SAME_CASE, "a", "[p e],p,[p e],r"),
    ("o", ANY_CASE, "k y", "[O],t,t,[o]"),
    ("r a", SAME_CASE, "o", "w,a,l,r,u,s"),
    ("z z", SAME_CASE, "s h", "b,l,i,[z z],a,r,d"),
    ("k i", ANY_CASE, "u", "[K i],w,i"),
    ("i n g", SAME_CASE, "e d", "s,[i n g],[i n g]"),
]


def rule_for(task: str, item: str, matching: str, other: str) -> str:
    return RULES[task].format(sought=SOUGHT[matching].format(item=item, other_case=item.swapcase()), other=other)


def _line(task: str, piece: str, other: str) -> str:
    letters = piece.strip("[]")
    if letters == piece:
        return f"{letters} -> {NOTHING if task == 'count_text' else letters}"
    results = {"del_text": NOTHING, "ins_text": f"{letters} {other}", "sub_text": other, "count_text": "x"}
    return f"{letters} -> {results[task]}"


EDIT_RUNS = [
    {
        "task": task,
        "rule": rule_for(task, item, matching, other),
        "letters": " ".join(piece.strip("[]") for piece in pieces.split(",")),
        "lines": "\n".join(_line(task, piece, other) for piece in pieces.split(",")),
    }
    for task in RULES
    for item, matching, other, pieces in _MATCHES
]
