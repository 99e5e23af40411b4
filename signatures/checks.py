"""The short calls with which ToCAD+ proposes an answer and checks it."""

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
    parts: str = dspy.OutputField(desc="one part on each line")


class SyllablesSignature(dspy.Signature):
    """Cut the word into syllables. Copy every letter exactly, one syllable on each line."""

    word: str = dspy.InputField()
    syllables: str = dspy.OutputField()


class CountSignature(dspy.Signature):
    """Say how many letters there are, in digits alone."""

    letters: str = dspy.InputField()
    count: str = dspy.OutputField()


def in_a_list(parts: list[str], gap: str = "") -> str:
    return f"{json.dumps(gap)}.join({json.dumps(parts, ensure_ascii=False)})"
