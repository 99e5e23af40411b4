"""The layout of CUTE's prompts (Edman, Schmid and Fraser 2024), in our own words."""

import dspy


class CuteSignature(dspy.Signature):
    """Follow the solved cases below."""

    question: str = dspy.InputField()
    answer: str = dspy.OutputField(desc="the result, in quotes")


TASK_LINES = {
    "spell": "The task is to write a word's letters with spaces between them.",
    "spell_inverse": "The task is to close up spaced letters into a word.",
    "contains_char": "The task is to say whether a word has a given letter.",
    "contains_word": "The task is to say whether a sentence has a given word.",
    "orth": "The task is to pick the option whose spelling is fewest edits away from a word's.",
    "sem": "The task is to pick the option whose meaning is nearer to a word's.",
    "insertion": "The task is to put a new letter after each occurrence of a given letter in a word.",
    "deletion": "The task is to take each occurrence of a given letter out of a word.",
    "substitution": "The task is to turn each occurrence of a given letter in a word into another letter.",
    "swap": "The task is to make two given letters of a word change places.",
    "ins_word": "The task is to put a new word after each occurrence of a given word in a sentence.",
    "del_word": "The task is to take each occurrence of a given word out of a sentence.",
    "sub_word": "The task is to turn each occurrence of a given word in a sentence into another word.",
    "swap_word": "The task is to make two given words of a sentence change places.",
}
DEMO = "{number}. {question} Answer: {answer}"
QUESTION = "Question: {question}"
PREFILL = 'Answer: "'
