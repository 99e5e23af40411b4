"""What the model is asked about a list that stage 1 has given it, in tasks that are no edit."""

import dspy


class FindSignature(dspy.Signature):
    """Go through the items. Write a line for each: the item, a colon, and whether it is the one to find.
    End with a line that says whether it was found."""

    sought: str = dspy.InputField()
    items: str = dspy.InputField()
    lines: str = dspy.OutputField()


class ReverseSignature(dspy.Signature):
    """Take the letters one at a time, and put each in front of those before it.
    Write one line per letter: the letter, a colon, and the list so far."""

    letters: str = dspy.InputField()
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


SOUGHT = 'Find "{}"'
SPELLINGS = "Word: {}\nOption {first}: {}\nOption {second}: {}"
