"""The paper's baselines. They take a task of any shape; an unreadable reply gives `answer=None`."""

from collections.abc import Iterable, Mapping
from typing import Any

import dspy
from dspy.utils.exceptions import AdapterParseError

from tocad.programs.base import Program
from tocad.programs.calls.demos import solved_demo
from tocad.programs.calls.replies import read_answer
from tocad.programs.calls.step import Step
from tocad.programs.inputs import checked_shots, question_for
from tocad.signatures.baselines import CoTSignature, DirectSignature
from tocad.signatures.tasks import WORDINGS, TaskName


class Direct(Program):
    """One question, one answer. `demos` are dataset rows; a prompt shows those of its own task."""

    def __init__(self, *, demos: Iterable[Mapping[str, Any]] = ()) -> None:
        super().__init__()
        self.solve = Step(DirectSignature, "answer", map(solved_demo, demos), lambda size: 24 + size)

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        question = question_for(task, {"word": word, "target": target, "new": new, **others})
        try:
            answer = self.solve.ask(read_answer, task=task, question=question)
        except AdapterParseError:
            answer = None
        return dspy.Prediction(answer=answer)


class FewShot(Direct):
    """`Direct` with the paper's demos: FS-1 and FS-4."""

    def __init__(self, *, shots: int = 4) -> None:
        checked_shots(shots, 4)
        super().__init__(
            demos=[{"task": task, **demo} for task, its in WORDINGS.items() for demo in its.solved[:shots]]
        )


class CoT(Program):
    """Free reasoning, then the answer after a marker."""

    def __init__(self) -> None:
        super().__init__()
        self.solve = Step(CoTSignature, "answer", (), lambda size: 384 + 6 * size)

    def forward(
        self, word: str = "", task: TaskName = "", target: str = "", new: str | None = None, **others: str
    ) -> dspy.Prediction:
        question = question_for(task, {"word": word, "target": target, "new": new, **others})
        try:
            reply = self.solve(task=task, question=question)
        except AdapterParseError:
            return dspy.Prediction(answer=None, reasoning=None)
        return dspy.Prediction(answer=read_answer(f"Answer: {reply.answer}"), reasoning=reply.reasoning)
