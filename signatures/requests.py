"""Reading a request in plain words into a plan."""

import dspy


class PlanSignature(dspy.Signature):
    """Do not answer the request. Copy the text that it is about into a variable, exactly and whole.
    An example in the request is not its text. Then write one Python expression that computes the answer from it.
    Besides Python's own functions there are words and letters, shift and shift_back for any Caesar or ROT cipher,
    and encode and decode for one character in a code such as Morse or NATO.
    Use nth(x, 3) for the third item of x, which is at position 3.
    Capital and small letters count as the same, unless you set case_matters, as any ASCII or Unicode order needs.
    If the request is not about the letters or words of a text, write: None"""

    request: str = dspy.InputField()
    plan: str = dspy.OutputField()


class CopyTextSignature(dspy.Signature):
    """Do not answer the request. Only copy the text that it is about: all of it, and exactly as it stands there.
    Keep its capitals, small letters, marks and odd spellings. An example in the request is not its text."""

    request: str = dspy.InputField()
    text: str = dspy.OutputField()


class WantedSignature(dspy.Signature):
    """Do not answer the request. Say in a few words what its answer is. Then name its sort:
    number, if it is one number; verdict, if it is yes or no; and text, if it is a letter, a word or any list."""

    request: str = dspy.InputField()
    sort: str = dspy.OutputField(desc="what the answer is, a colon, and number, verdict or text")


SORTS = {"number": "one number", "verdict": "True or False", "text": "letters or words, or a list"}
TO_COPY = "Request: {}\n\nWhich text was given in that request, before any change?"
"""Our question comes last: after a request's own instructions, a model follows those."""
NO_PLAN = "None"
CASE_MATTERS = "case_matters = True"
MEND = "{request}\n\n(Your first plan was refused: {error}. Write another.)"
THINK_FIRST = "{}\n\n(Say first what is wanted.)"
"""How a request is put for its second reading."""
STAND_INS = (("walrus", "ripe kiwi", "fig, plum, lime"), ("zebra", "cold pepper", "ice, hail, snow"))
"""What takes the place of a word, a sentence or a list in that reading."""
