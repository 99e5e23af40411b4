"""What the model is asked about a list that stage 1 has given it, in tasks that are no edit."""

import dspy


class FindSignature(dspy.Signature):
    """Go through the items. Write a line for each: the item, a colon, and whether it is the one to find.
    End with a line that says whether it was found."""

    sought: str = dspy.InputField()
    items: str = dspy.InputField()
    lines: str = dspy.OutputField()


class NearerSignature(dspy.Signature):
    """You get the letters of a word and of two options. For each option, write the letters that it has in common with
    the word, in order. Then name the option that has more in common and fewer others. Meaning does not count."""

    spellings: str = dspy.InputField()
    lines: str = dspy.OutputField()


class FewerSignature(dspy.Signature):
    """Each line has a name and some letters. Count each line's letters. Then give the name that has fewer."""

    options: str = dspy.InputField()
    lines: str = dspy.OutputField()


class TurnSignature(dspy.Signature):
    """Write the same items in the opposite order, from the last to the first. Copy each exactly."""

    items: str = dspy.InputField()
    turned: str = dspy.OutputField()


LABELS = ("A: ", "B: ", "C: ", "D: ")


class NumberSignature(dspy.Signature):
    """Number the items. Write a line for each: its number, a colon, and the item."""

    start: str = dspy.InputField()
    items: str = dspy.InputField()
    lines: str = dspy.OutputField()


class ArithmeticSignature(dspy.Signature):
    """Write the result, in digits alone."""

    problem: str = dspy.InputField()
    result: str = dspy.OutputField()


START, COUNTING = "From {}", "Count from {} to {}"
SOUGHT = 'Find "{}"'
SPELLINGS = "Word: {}\nOption {first}: {}\nOption {second}: {}"
