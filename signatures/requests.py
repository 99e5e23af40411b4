"""Reading a request in plain words into tasks."""

import dspy


class ReadRequestSignature(dspy.Signature):
    """Do not answer the request. Copy the text that it is about, then write what it asks for, one step to a line.
    The steps are: delete A, insert B after A, replace A with B, swap A and B, count A, contains A, spell, reverse.
    A and B are letters, digits or signs. One step covers every occurrence of A, so never repeat a step.
    For whole words of a sentence, put "word" after the verb. Use spell only to list all the letters.
    If no step fits, name what is asked in a word or two. If the request is about no text, write only: other"""

    request: str = dspy.InputField()
    plan: str = dspy.OutputField()


TEXT_LABEL = "text: "
STEPS = {
    "deletion": "delete {target}",
    "insertion": "insert {new} after {target}",
    "substitution": "replace {target} with {new}",
    "swap": "swap {target} and {new}",
    "count": "count {target}",
    "contains_char": "contains {target}",
    "spell": "spell",
    "reverse": "reverse",
    "del_word": "delete word {item}",
    "ins_word": "insert word {other} after {item}",
    "sub_word": "replace word {item} with {other}",
    "swap_word": "swap word {item} and {other}",
    "contains_word": "contains word {item}",
}
