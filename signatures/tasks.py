"""Our tasks by name. Their true answers are in `data/`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from tocad.signatures import rules
from tocad.signatures.more_rules import MORE_RULES
from tocad.signatures.rule import Rule
from tocad.signatures.table import OTHER_TASKS, QUESTION
from tocad.signatures.task import KNOWN_TASKS as KNOWN_TASKS
from tocad.signatures.task import TAKEN_NAMES

RULES = (rules.DELETION, rules.INSERTION, rules.SUBSTITUTION, rules.SWAP, rules.COUNT)
"""Their demos are stored in the programs' predictors. Every other rule brings its own."""
LETTER_TASKS = tuple(map(str, RULES))
BUILT_IN_TASKS = tuple(map(str, (*RULES, *MORE_RULES, *OTHER_TASKS)))
CUTE_NAMES = {"del_char": "deletion", "ins_char": "insertion", "sub_char": "substitution", "swap_char": "swap"}
"""CUTE's other tasks have its names already."""
TAKEN_NAMES.update(BUILT_IN_TASKS, CUTE_NAMES)

if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[BUILT_IN_TASKS]  # so that `dspy.Tool` shows a model its choices


def input_names() -> list[str]:
    """Of every task so far."""
    return list(dict.fromkeys(name for task in KNOWN_TASKS.values() for name in task.inputs))


def worded_as(task: str, inputs: Mapping[str, object]) -> str:
    """CUTE's names stand for ours. A table may sort its questions under any name, even one that a task has too."""
    task = CUTE_NAMES.get(task, task)
    is_the_task = task in KNOWN_TASKS and KNOWN_TASKS[task].subject_in(inputs)
    return QUESTION if inputs.get("question") and not is_the_task else task


def is_rule(task: str) -> bool:
    """Whether ToCAD's three stages do it as they stand."""
    return isinstance(task, Rule) or isinstance(KNOWN_TASKS.get(task), Rule)
