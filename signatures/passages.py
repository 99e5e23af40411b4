"""Edits of any text: it may have several words, and the target several letters in either case."""

import dspy

from tocad.signatures.tasks import NOTHING
from tocad.text import ANY_CASE, SAME_CASE


class ListWordsSignature(dspy.Signature):
    """Copy the text with one word on each line. Punctuation stays with its word. Never correct the spelling."""

    text: str = dspy.InputField()
    words: str = dspy.OutputField()


class OneLineSignature(dspy.Signature):
    """Copy the words onto one line, with a space between them. They are usually misspelt: never correct them."""

    words: str = dspy.InputField()
    text: str = dspy.OutputField()


class GroupSignature(dspy.Signature):
    """Copy the spaced letters. Wherever the letters of the group follow each other, put brackets around them."""

    group: str = dspy.InputField()
    letters: str = dspy.InputField()
    marked: str = dspy.OutputField()


class EditGroupsSignature(dspy.Signature):
    """Copy the spaced letters, doing what the rule says to each group in brackets. Leave out the brackets."""

    rule: str = dspy.InputField()
    marked: str = dspy.InputField()
    letters: str = dspy.OutputField()


GROUPS = {SAME_CASE: "Mark every [{item}]", ANY_CASE: "Mark every [{item}] or [{other_case}] in any case"}
RULES = {
    "del_text": "Delete each group",
    "ins_text": "Add {other} after each group",
    "sub_text": "Write {other} in place of each group",
    "count_text": "Write x for each group, and drop all other letters",
}
_TEXTS = ["Prto Rco", "the wlrus sw the ice, and it brxoke.", "Ottoo's kiwwi", "a b hllo-wrld 42"]
LIST_WORDS = [{"text": text, "words": "\n".join(text.split())} for text in ["Puerto Rico", *_TEXTS[1:]]]
ONE_LINE = [{"words": "\n".join(text.split()), "text": text} for text in _TEXTS]
_MARKED = {
    SAME_CASE: [
        ("p e", "[p e] p [p e] r"),
        ("a l l", "m a r s h m [a l l] o w s"),
        ("r a", "w a l r u s"),
        ("o", "O t t [o]"),
        ("i n", "h i b e r n a t [i n] g"),
        ("z z", "b l i [z z] a r d"),
        ("s s", "S s h [s s] [s s] s"),
        ("e s", "e l v [e s]"),
    ],
    ANY_CASE: [
        ("o", "[O] t t [o]"),
        ("p e", "[P e] p [p e] r"),
        ("R A", "w a l r u s"),
        ("K I", "[k i] w i"),
        ("m", "[M] a r s h [m] a l l o w s"),
        ("z z", "B L I [Z Z] A R D"),
    ],
}
GROUP = [
    {
        "form": matching,
        "group": GROUPS[matching].format(item=item, other_case=item.swapcase()),
        "letters": marked.replace("[", "").replace("]", ""),
        "marked": marked,
    }
    for matching, demos in _MARKED.items()
    for item, marked in demos
]
_BEFORE = ["[p e] p [p e] r", "w a l r u s", "[O] t t [o]", "m a r s h m [a l l] o w s", "[k i w i]"]
_OTHERS = ["a", "x y", "o n", "k", "e s t"]
_AFTER = {
    "del_text": ["p r", "w a l r u s", "t t", "m a r s h m o w s", NOTHING],
    "ins_text": ["p e a p p e a r", "w a l r u s", "O o n t t o o n", "m a r s h m a l l k o w s", "k i w i e s t"],
    "sub_text": ["a p a r", "w a l r u s", "o n t t o n", "m a r s h m k o w s", "e s t"],
    "count_text": ["x x", NOTHING, "x x", "x", "x"],
}
EDIT_GROUPS = [
    {"task": task, "rule": RULES[task].format(other=other), "marked": marked, "letters": letters}
    for task, results in _AFTER.items()
    for marked, other, letters in zip(_BEFORE, _OTHERS, results, strict=True)
]
