"""The baselines, which ask for the whole task in one call."""

import dspy


class DirectSignature(dspy.Signature):
    """Do what is asked to the letters of the word. The result is usually not a real word.
    Reply with the result alone, in quotes."""

    question: str = dspy.InputField()
    answer: str = dspy.OutputField(desc="the result, in quotes")


class CoTSignature(dspy.Signature):
    """Do what is asked to the letters of the word. The result is usually not a real word.
    Think step by step, briefly. Then end with a line of the form Answer: "result"."""

    question: str = dspy.InputField()
    reasoning: str = dspy.OutputField()
    answer: str = dspy.OutputField(desc="the result, in quotes")
