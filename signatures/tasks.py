"""Every task's wording by name. Its true answer is in `data/tasks.py`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from tocad.signatures import rules
from tocad.signatures.more_rules import MORE_RULES
from tocad.signatures.other_tasks import OTHER_WORDINGS, QUESTION
from tocad.signatures.rule import TAKEN_NAMES, Rule
from tocad.signatures.wording import WORDINGS as WORDINGS

RULES = (rules.DELETION, rules.INSERTION, rules.SUBSTITUTION, rules.SWAP, rules.COUNT)
"""Their demos are stored in the programs' steps. Every other rule brings its own."""
LETTER_TASKS = tuple(map(str, RULES))
WORDINGS.update(OTHER_WORDINGS)
BUILT_IN_TASKS = (*LETTER_TASKS, *map(str, MORE_RULES), *OTHER_WORDINGS)
CUTE_NAMES = {"del_char": "deletion", "ins_char": "insertion", "sub_char": "substitution", "swap_char": "swap"}
"""CUTE's other tasks have its names already."""
TAKEN_NAMES.update(BUILT_IN_TASKS, CUTE_NAMES)
_SUBJECTS = ("word", "sentence", "spelling", "question")

if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[LETTER_TASKS]  # so that `dspy.Tool` shows a model its choices


def worded_as(task: str, inputs: Mapping[str, object]) -> str:
    """CUTE's names stand for ours. A table may sort its questions under any name, even one that a task has too."""
    task = CUTE_NAMES.get(task, task)
    needed = WORDINGS[task].inputs if task in WORDINGS else ()
    is_the_task = any(inputs.get(name) for name in needed if name in _SUBJECTS)
    return QUESTION if inputs.get("question") and not is_the_task else task


def is_rule(task: str) -> bool:
    """Whether ToCAD's three stages do it as they stand."""
    return isinstance(task, Rule) or isinstance(WORDINGS.get(task), Rule)
