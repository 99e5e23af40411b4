"""Edits of any text: it may have several words, and the target several letters in either case."""

import dspy

from tocad.text import ANY_CASE, SAME_CASE


class ListWordsSignature(dspy.Signature):
    """Copy the text with one word on each line. Punctuation stays with its word. Never correct the spelling."""

    text: str = dspy.InputField()
    words: str = dspy.OutputField()


class OneLineSignature(dspy.Signature):
    """Copy the words onto one line, with a space between them. They are usually misspelt: never correct them."""

    words: str = dspy.InputField()
    text: str = dspy.OutputField()


class PiecesSignature(dspy.Signature):
    """Cut the JSON string into a JSON list of its sentences and lines, and of the white space between them.
    A tab, a line break or several spaces are always an item of their own. Leave nothing out."""

    text: str = dspy.InputField()
    pieces: str = dspy.OutputField()


class ConcatenateSignature(dspy.Signature):
    """Evaluate the Python expression, and write the string in double quotes. Never correct the spelling."""

    expression: str = dspy.InputField()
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


def rule_for(task: str, item: str, matching: str, other: str) -> str:
    return RULES[task].format(sought=SOUGHT[matching].format(item=item, other_case=item.swapcase()), other=other)
