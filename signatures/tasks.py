"""Every task's wording by name. Its true answer is in `data/tasks.py`."""

from typing import TYPE_CHECKING, Literal

from tocad.signatures import rules
from tocad.signatures.other_tasks import OTHER_WORDINGS
from tocad.signatures.rule import TAKEN_NAMES, Rule
from tocad.signatures.wording import WORDINGS as WORDINGS

RULES = (rules.DELETION, rules.INSERTION, rules.SUBSTITUTION, rules.SWAP, rules.COUNT)
LETTER_TASKS = tuple(map(str, RULES))
WORDINGS.update(OTHER_WORDINGS)
BUILT_IN_TASKS = (*LETTER_TASKS, *OTHER_WORDINGS)
CUTE_NAMES = {"del_char": "deletion", "ins_char": "insertion", "sub_char": "substitution", "swap_char": "swap"}
"""CUTE's other tasks have its names already."""
TAKEN_NAMES.update(BUILT_IN_TASKS, CUTE_NAMES)

if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[LETTER_TASKS]  # so that `dspy.Tool` shows a model its choices


def is_rule(task: str) -> bool:
    """Whether ToCAD's three stages do it as they stand."""
    return isinstance(task, Rule) or isinstance(WORDINGS.get(task), Rule)
