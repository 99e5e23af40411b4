"""What makes a three-stage program take every task."""

from contextlib import nullcontext
from typing import Any, Self

import dspy

from tocad.programs.base import Program, with_its_lm
from tocad.programs.calls.step import asking_once
from tocad.programs.inputs import rule_of, task_letters
from tocad.programs.tasks.requests import Requests
from tocad.signatures.tasks import TaskName, is_rule
from tocad.text import checked_word


class Editor(Program):
    """A subclass writes `edit_word`, which applies a rule. `others` puts its stages to every other task."""

    has_words_for_other_tasks = True

    def __init__(self) -> None:
        super().__init__()
        self.others = Requests(shots=4 if self.has_words_for_other_tasks else 0)
        self.others._compiled = True  # DSPy's mark for a part that optimizers and `save` leave alone

    @property
    def samples(self) -> int | None:
        """How often another task's step is sampled after a failed check. None if those steps are not checked."""
        return None

    def edit_word(self, word: str, task: str, target: str, new: str) -> dspy.Prediction:
        raise NotImplementedError

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        with nullcontext() if self.samples is None else asking_once():
            if is_rule(task) and (word or not (others.get("sentence") or others.get("question"))):
                rule = rule_of(task).with_settings(others)
                return self.edit_word(checked_word(word), rule, **task_letters(task, target, new))
            with with_its_lm(self):
                return self.others(self, task, {"word": word, "target": target, "new": new, **others})

    def tune_other_tasks(self) -> Self:
        """Let optimizers and `save` see the steps of the tasks that are no rule. Otherwise these cost them nothing."""
        self.others._compiled = False
        return self

    def load_state(self, state: dict[str, Any], **options: Any) -> None:
        if any(name.startswith("others.") for name in state):
            self.tune_other_tasks()
        super().load_state(state, **options)


def tune_other_tasks_in(program: dspy.Module) -> None:
    """`tune_other_tasks` for the program, and for each editor inside it."""
    for _, editor in program.named_sub_modules(Editor):
        editor.tune_other_tasks()
