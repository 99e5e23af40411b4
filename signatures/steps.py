"""The prompts of the checked steps. The paper's three stages have theirs in `stages.py`."""

import json

import dspy


class SpellBackSignature(dspy.Signature):
    """Spell the text letter by letter, exactly as written. It may be misspelt: never fix it."""

    text: str = dspy.InputField()
    letters: list[str] = dspy.OutputField(desc="the letters, with a space between them")


class JoinSignature(dspy.Signature):
    """Copy the characters without the spaces. Keep each one's case."""

    letters: str = dspy.InputField()
    joined: str = dspy.OutputField()


class GlueSignature(dspy.Signature):
    """Write the pieces as one string, with no space. Never fix the spelling."""

    letters: str = dspy.InputField(desc="the pieces, with a space between them")
    joined: str = dspy.OutputField()


class CutSignature(dspy.Signature):
    """Cut the text into its parts: words, numbers and marks. Copy each exactly, even if it is misspelt."""

    text: str = dspy.InputField()
    parts: str = dspy.OutputField(desc="the parts, set out as in the examples")


class OneLineSignature(dspy.Signature):
    """Copy the words onto one line, with a space between them. They are usually misspelt: never correct them."""

    words: str = dspy.InputField()
    text: str = dspy.OutputField()


class CopySignature(dspy.Signature):
    """Copy the text exactly, with every mark and line break. It may be misspelt: never fix it."""

    text: str = dspy.InputField()
    copied: str = dspy.OutputField()


class PiecesSignature(dspy.Signature):
    """Cut the JSON string into a JSON list of its sentences and lines, and of the white space between them.
    A tab, a line break or several spaces are always an item of their own. Leave nothing out."""

    text: str = dspy.InputField()
    pieces: str = dspy.OutputField()


class SameSignature(dspy.Signature):
    """Say whether the two strings are exactly the same. Case counts."""

    pair: str = dspy.InputField()
    verdict: str = dspy.OutputField(desc="same or different")


class EvaluateSignature(dspy.Signature):
    """Evaluate the Python expression, and write its value alone. Never correct the spelling."""

    expression: str = dspy.InputField()
    value: str = dspy.OutputField()


class BecomesSignature(dspy.Signature):
    """Do what is asked. Say what the text becomes, with a space between the results."""

    question: str = dspy.InputField()
    result: str = dspy.OutputField(desc="the text, the word becomes, and the results")


class WorkOutSignature(dspy.Signature):
    """Apply the rule to the one character. Work it out on one line, then write -> and what the character becomes.
    Write "" if it is deleted."""

    rule: str = dspy.InputField()
    letters: str = dspy.InputField(desc="one character")
    lines: str = dspy.OutputField(desc="the working, then ->, then the result")


class TurnSignature(dspy.Signature):
    """Write the same items in the opposite order, from the last to the first. Copy each exactly."""

    items: str = dspy.InputField()
    turned: str = dspy.OutputField()


class NumberSignature(dspy.Signature):
    """Number the items. Write a line for each: its number, a colon, and the item."""

    start: str = dspy.InputField()
    items: str = dspy.InputField()
    lines: str = dspy.OutputField()


class KindSignature(dspy.Signature):
    """Say what kind of character it is: small, capital, caseless, digit or mark."""

    character: str = dspy.InputField()
    kind: str = dspy.OutputField()


class LookUpSignature(dspy.Signature):
    """Fill in the ? from the table that is named. Write that entry alone, in quotes."""

    entry: str = dspy.InputField()
    filled: str = dspy.OutputField()


class CountSignature(dspy.Signature):
    """Say how many letters there are, in digits alone."""

    letters: str = dspy.InputField()
    count: str = dspy.OutputField()


# Asked only for its choice, a small model often takes the option that looks like the word.
class RelatedSignature(dspy.Signature):
    """Say in a few words what the word and each option mean.
    Then name the option whose meaning is more related to the word's."""

    words: str = dspy.InputField()
    lines: str = dspy.OutputField()


PAIR = '"{}" and "{}"'
EQUATION = '"{}" == "{}"'
KIND_TESTS = {
    "small": "{}.islower()",
    "capital": "{}.isupper()",
    "caseless": "{}.isalpha()",
    "digit": "{}.isdigit()",
    "mark": "{}.isalnum()",  # which a mark fails
}
LABELS = ("A: ", "B: ", "C: ", "D: ")
START, COUNTING = "From {}", "Count from {} to {}"
OPENING, CLOSING = "START ", " END"
TO_CODE, FROM_CODE = "{table}: the character {item} has the code ?", "{table}: the code {item} is the character ?"
OPTIONS = "Word: {}\nOptions: {}, {}"


def in_python(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def in_a_list(parts: list[str], gap: str = "") -> str:
    return f"{in_python(gap)}.join({in_python(parts)})"
