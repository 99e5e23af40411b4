"""The paper's three stages. Replies are plain text, which small models write best."""

import dspy

SOLVED_HEADING = "You do one step of tasks like these, shown with their final results:"


class AtomizeSignature(dspy.Signature):
    """Spell the word letter by letter, exactly as written, with a space between letters. Write nothing else."""

    word: str = dspy.InputField()
    letters: list[str] = dspy.OutputField(desc="the letters, with a space between them")


class ManipulateSignature(dspy.Signature):
    """Apply the rule to each letter in turn. Write one line per letter: the letter, then ->, then what it becomes.
    Write "" for a deleted letter. A letter that the rule leaves alone becomes itself. Write nothing else."""

    rule: str = dspy.InputField()
    letters: str = dspy.InputField()
    lines: list[str] = dspy.OutputField(desc="one line per letter: letter -> result")


class ReconstructSignature(dspy.Signature):
    """Join the letters one at a time. Write one line per letter: the letter, a colon, and the string so far in quotes.
    It is usually not a real word: never fix the spelling. Write nothing else."""

    letters: str = dspy.InputField()
    steps: list[str] = dspy.OutputField(desc='one line per letter: letter: "string so far"')


class TallySignature(dspy.Signature):
    """Count the letters one at a time. Write one line per letter: the letter, a colon, and the count so far in digits.
    If there are no letters, write 0. Write nothing else."""

    letters: str = dspy.InputField()
    steps: list[str] = dspy.OutputField(desc="one line per letter: letter: count so far")
