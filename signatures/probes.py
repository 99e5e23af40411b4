"""The questions that the probes ask."""

import dspy


class ContainsSignature(dspy.Signature):
    """Say whether the letter occurs in the word. Reply Yes or No."""

    question: str = dspy.InputField()
    answer: str = dspy.OutputField(desc="Yes or No")


CONTAINS = 'Does "{word}" contain "{letter}"?'
CONTAINS_DEMOS = [
    {"question": CONTAINS.format(word="zebra", letter="b"), "answer": "Yes"},
    {"question": CONTAINS.format(word="tongue", letter="i"), "answer": "No"},
]
