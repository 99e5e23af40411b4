"""ToCAD+'s small questions about single items. There are few of them, so a whole run shares their replies."""

import dspy


class SameSignature(dspy.Signature):
    """Say whether the two strings are exactly the same. Case counts."""

    pair: str = dspy.InputField()
    verdict: str = dspy.OutputField(desc="same or different")


class EqualSignature(dspy.Signature):
    """Evaluate the Python expression. Write True or False."""

    expression: str = dspy.InputField()
    value: str = dspy.OutputField(desc="True or False")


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


PAIR = '"{}" and "{}"'
EXPRESSION = '"{}" == "{}"'
