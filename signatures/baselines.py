"""The baselines, which ask for the whole task in one call."""

import dspy

RECASED_QUESTION = 'The word is "{word}". {question}'  # the question has it in capitals

# The signatures' own instructions speak of a word's letters, which would mislead in other tasks.
GENERAL_DIRECT = "Do exactly what is asked, even if the result makes no sense.\nReply with the result alone, in quotes."
GENERAL_COT = (
    "Do exactly what is asked, even if the result makes no sense.\n"
    "Think step by step first, in a few short numbered lines.\n"
    'Only then end with a line of the form Answer: "result".'
)


class DirectSignature(dspy.Signature):
    """Do what is asked to the letters of the word. The result is usually not a real word.
    Reply with the result alone, in quotes."""

    question: str = dspy.InputField()
    answer: str = dspy.OutputField(desc="the result, in quotes")


# Asked only to think briefly, a small model skips to the answer. Numbered lines make it show its steps.
class CoTSignature(dspy.Signature):
    """Do what is asked to the letters of the word. The result is usually not a real word.
    Think step by step first, in a few short numbered lines.
    Only then end with a line of the form Answer: "result"."""

    question: str = dspy.InputField()
    reasoning: str = dspy.OutputField()
    answer: str = dspy.OutputField(desc="the result, in quotes")
