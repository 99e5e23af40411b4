"""The paper's own protocol, in our words: no demos, Python-style lists, and each result between tags."""

import dspy


class PaperAtomizeSignature(dspy.Signature):
    """Break the word into its characters, in order, as a Python list of one-character strings.
    Write that list between <ans> and </ans>."""

    word: str = dspy.InputField()
    reply: str = dspy.OutputField()


class PaperManipulateSignature(dspy.Signature):
    """You get a rule and a Python list of characters. Go through the list item by item, and rewrite in its place each
    item that the rule names. A deleted item becomes an empty string, and one that gains a letter becomes one string of
    both letters. Write the new list between <ans> and </ans>."""

    rule: str = dspy.InputField()
    items: str = dspy.InputField()
    reply: str = dspy.OutputField()


class PaperReconstructSignature(dspy.Signature):
    """Concatenate the strings of the Python list, one item at a time, and show the string so far after each.
    The result need not be a real word. Then write the final string between <ans> and </ans>."""

    items: str = dspy.InputField()
    reply: str = dspy.OutputField()


class PaperTallySignature(dspy.Signature):
    """Go through the Python list one item at a time, and keep a running count of the strings that are not empty.
    Then write the final count, in digits, between <ans> and </ans>."""

    items: str = dspy.InputField()
    reply: str = dspy.OutputField()
