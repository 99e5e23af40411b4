"""Reading a request in plain words into a plan, and the questions that check the reading."""

from typing import NamedTuple

import dspy

from tocad.signatures.more_rules import CASES, KINDS, TABLE
from tocad.text import ANY_CASE, SAME_CASE, is_word


class ReadRequestSignature(dspy.Signature):
    """Do not answer the request. Copy the text that it is about, then write what it asks for, one step to a line.
    An example in the request is not its text. One step covers every occurrence, so never repeat a step.
    If no step that you have seen fits, name what is asked in a few words. If there is no text, write only: other"""

    request: str = dspy.InputField()
    plan: str = dspy.OutputField()


class CopyTextSignature(dspy.Signature):
    """Do not answer the request. Only copy the text that it is about: all of it, and exactly as it stands there.
    Keep its capitals, small letters, marks and odd spellings. An example in the request is not its text."""

    request: str = dspy.InputField()
    text: str = dspy.OutputField()


class FitsSignature(dspy.Signature):
    """Does the plan do exactly what the request asks, no more and no less?
    Say in a few words what is wanted and what the plan does. Then say whether those are the same: Yes or No."""

    request_and_plan: str = dspy.InputField()
    verdict: str = dspy.OutputField()


class StandIn(NamedTuple):
    """What takes the place of a request's text while its reading is checked."""

    word: str
    words: str

    def of(self, text: str) -> str:
        return self.word if is_word(text) else self.words


TEXT_LABEL = "text: "
NO_TEXT = "other"
REMINDER = "{}\n\n(Do not answer that. Write text: and the text, and then the steps.)"
TO_COPY = "Request: {}\n\nWhich text was given in that request, before any change?"
"""Our question comes last: after a request's own instructions, a model follows those."""
STAND_IN, SECOND_STAND_IN = StandIn("walrus", "ripe kiwi"), StandIn("zebra", "cold pepper")
IT_FITS = "Wanted: {0}\nPlan: {0}\nSame: Yes"
REQUEST_AND_PLAN = "Request: {}\nPlan: {}"
STEPS: dict[str, dict[str, str]] = {
    "delete every {kind}": {"task": "delete_kind"},
    "replace every {kind} with {new}": {"task": "replace_kind"},
    "double every {kind}": {"task": "double_kind"},
    "count every {kind}": {"task": "count_kind"},
    "count {kind}s": {"task": "count_kind"},
    "count different letters": {"task": "distinct"},
    "delete {target}": {"task": "deletion"},
    "insert {new} after {target}": {"task": "insertion"},
    "replace {target} with {new}": {"task": "substitution"},
    "replace {table}": {"task": "replace_table"},
    "swap {target} and {new}": {"task": "swap"},
    "count {target}": {"task": "count", "matching": ANY_CASE},
    "count {target}, minding case": {"task": "count", "matching": SAME_CASE},
    "contains {target}": {"task": "contains_char"},
    "shift {places} forward": {"task": "shift"},
    "shift {places} back": {"task": "shift_back"},
    "write in {case}": {"task": "recase"},
    "take letter {place}": {"task": "nth_letter"},
    "take the last letter": {"task": "nth_letter", "place": "last"},
    "find the first {target}, counting from {start}": {"task": "first_place"},
    "find the last {target}, counting from {start}": {"task": "last_place"},
    "spell": {"task": "spell"},
    "reverse": {"task": "reverse"},
    "reverse each word": {"task": "reverse_each"},
    "reverse the word order": {"task": "reverse_words"},
    "delete word {item}": {"task": "del_word"},
    "insert word {other} after {item}": {"task": "ins_word"},
    "replace word {item} with {other}": {"task": "sub_word"},
    "swap word {item} and {other}": {"task": "swap_word"},
    "contains word {item}": {"task": "contains_word"},
}
"""Each line that a plan may have, with its task and the inputs that the line does not name."""
JOIN = "join"
"""No step, but a line that models add after taking letters."""
VALUES = {"kind": "|".join(KINDS), "case": "|".join(CASES), "table": TABLE}
"""What a placeholder may hold, where that is not one run of characters."""


class RestateSignature(dspy.Signature):
    step: str = dspy.InputField()
    restated: str = dspy.OutputField()


RestateSignature.instructions = "\n".join(
    [
        "Write the step in the exact words of one of these forms. If none means the very same, write: none",
        *(form.replace("{", "<").replace("}", ">") for form in [*STEPS, JOIN]),
        f"A <kind> is one of: {', '.join(KINDS)}. A <case> is one of: {', '.join(CASES)}.",
    ]
)
